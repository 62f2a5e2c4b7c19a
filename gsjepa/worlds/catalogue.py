"""The generated worlds by name. Each is a function from a NumPy generator to a trajectory."""

WORLDS = {
    "table5": "gsjepa.worlds.table5:paper_world",
    "table5-varied": "gsjepa.worlds.table5:varied_world",
    "mixed": "gsjepa.worlds.mixture:mixed_world",
    "pushed": "gsjepa.worlds.foreseeable:pushed_world",
    "refining": "gsjepa.worlds.table5:refining_world",
    "sparking": "gsjepa.worlds.foreseeable:sparking_world",
}
