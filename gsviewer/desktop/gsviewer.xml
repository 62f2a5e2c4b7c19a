<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-gsview">
    <comment>gsviewer saved view</comment>
    <sub-class-of type="application/json"/>
    <icon name="gsviewer"/>
    <glob pattern="*.gsview"/>
  </mime-type>
  <mime-type type="application/x-gstraj">
    <comment>Gaussian scene sequence</comment>
    <icon name="gsviewer"/>
    <glob pattern="*.gstraj"/>
  </mime-type>
  <mime-type type="application/x-gaussian-splat">
    <comment>Gaussian splat scene</comment>
    <icon name="gsviewer"/>
    <glob pattern="*.splat"/>
    <glob pattern="*.ksplat"/>
    <glob pattern="*.spz"/>
    <glob pattern="*.sog"/>
  </mime-type>
  <mime-type type="application/x-ply">
    <comment>PLY file</comment>
    <glob pattern="*.ply" weight="40"/>
  </mime-type>
</mime-info>
