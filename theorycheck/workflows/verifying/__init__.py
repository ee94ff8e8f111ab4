"""`verify`, in parts that are cached one by one."""
