import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from gsjepa import Gaussians, InputError


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        np.asfortranarray,
        np.ndarray.tolist,
        torch.tensor,
        read_only,
        lambda array: array[::-1].copy()[::-1],
        lambda array: array.astype(array.dtype.newbyteorder(">")),
    ],
)
@pytest.mark.filterwarnings("error")
def test_arrays_of_any_layout_give_the_same_tensors(columns, form):
    held = Gaussians(**{name: form(values) for name, values in columns.items()}).columns()
    assert held.keys() == columns.keys()
    for name, values in columns.items():
        assert_array_equal(held[name].numpy(), values)
    assert held["groups"].dtype == torch.int64


@pytest.mark.parametrize(
    ("given", "held"), [("f8", torch.float64), ("f2", torch.float32), ("i4", torch.float32)]
)
def test_means_set_the_precision(columns, given, held):
    g = Gaussians(**columns | {"means": columns["means"].astype(given)})
    assert {values.dtype for values in g.columns().values()} == {held, torch.int64}


def test_covariances_follow_from_wxyz_and_linear_scales(columns):
    axes = Rotation.from_quat(columns["quats"], scalar_first=True).as_matrix()
    true = np.einsum("nij,nj,nkj->nik", axes, columns["scales"] ** 2, axes)
    assert_allclose(Gaussians(**columns).covars, true, atol=1e-6)


def test_from_covars_keeps_round_flat_and_invalid_rows(columns):
    covars = Gaussians(**columns).covars.numpy()
    covars[:4] = np.eye(3), np.ones((3, 3)), np.zeros((3, 3)), np.full((3, 3), np.nan)
    g = Gaussians.from_covars(columns["means"], covars, ids=columns["ids"])
    assert g.valid.tolist() == [True, True, True, False, True, True]
    assert_allclose(g.covars, covars, atol=1e-6)
    assert_array_equal(g.ids, columns["ids"])


@pytest.mark.parametrize("name", ["means", "quats", "scales", "opacities", "colors", "sh", "existence"])
def test_a_row_with_nan_or_infinity_keeps_its_place_and_is_not_valid(columns, name):
    rows = columns[name].reshape(6, -1)
    rows[1, -1], rows[4, 0] = np.nan, np.inf
    assert Gaussians(**columns).valid.tolist() == [True, False, True, True, False, True]


def test_finite_rows_are_valid_though_their_sum_overflows(columns):
    columns["means"][:] = 3e38
    assert Gaussians(**columns).valid.all()


def test_active_rows_are_valid_and_exist(columns):
    columns["existence"][0], columns["means"][1] = 0, np.nan
    assert Gaussians(**columns).active.tolist() == [False, False, True, True, True, True]


def test_replace_checks_validity_anew(columns):
    g = Gaussians(**columns)
    assert g.valid.all()
    assert not g.replace(means=g.means * torch.nan).valid.any()
    assert g.valid.all()


@pytest.mark.parametrize("rows", [slice(1, 5, 2), slice(None, None, -1), [4, 0, 4], [], np.arange(6) > 3, -1])
def test_choosing_rows_takes_every_column_along(columns, rows):
    chosen = Gaussians(**columns, extras={"age": np.arange(6)}, notes=["a note"])[rows]
    kept = np.atleast_1d(np.arange(6)[rows])
    for name, values in columns.items():
        assert_array_equal(chosen.columns()[name].numpy(), values[kept])
    assert (chosen.extras["age"].tolist(), chosen.notes) == (kept.tolist(), ("a note",))
    assert chosen.valid.shape == kept.shape


def test_harmonics_may_begin_with_the_constant_one(columns):
    sh = np.ones((6, 4, 3), np.float32)
    g = Gaussians(**columns | {"sh": sh, "colors": None})
    assert_allclose(g.colors, 0.5 + 0.5 / np.sqrt(np.pi), rtol=1e-6)
    assert g.sh.shape == (6, 3, 3)
    assert Gaussians(**columns | {"sh": sh[:, :1]}).sh is None


def test_ids_may_be_a_column_of_whole_floats_with_gaps(columns):
    ids = np.array([[0], [1], [np.nan], [3], [4], [7]])
    assert Gaussians(**columns | {"ids": ids}).ids.tolist() == [0, 1, -1, 3, 4, 7]


def test_gradients_reach_the_tensors_given(columns):
    scales = torch.tensor(columns["scales"], requires_grad=True)
    Gaussians(**columns | {"scales": scales})[:].covars.diagonal(dim1=1, dim2=2).sum().backward()
    assert_allclose(scales.grad, 2 * columns["scales"], rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("means", np.zeros((3, 6))),
        ("quats", np.zeros((6, 3))),
        ("scales", np.zeros((5, 3))),
        ("opacities", 1.0),
        ("sh", np.zeros((6, 5, 3))),
        ("ids", np.full(6, 0.5)),
    ],
)
def test_a_wrong_column_is_refused_by_name(columns, name, values):
    with pytest.raises(InputError, match=f"^{name} "):
        Gaussians(**columns | {name: values})


def test_logarithms_are_not_taken_for_scales():
    with pytest.raises(InputError, match="exp"):
        Gaussians(np.zeros((9, 3)), np.ones((9, 4)), np.full((9, 3), -4.0))
