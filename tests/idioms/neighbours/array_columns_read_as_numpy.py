"""With rows of Array2D columns broken, scripts ask the column itself for its lists."""

import pyarrow

REACHES = ["datasets-arrays-work-on-new-pyarrow"]
NEEDS = ["datasets-arrays-work-on-new-pyarrow", "datasets-imports-on-new-pyarrow"]
MAY_HEAR = ["hfpatch.status() lists them"]  # as a library is first imported


class OwnBase(pyarrow.ExtensionType):
    def __init__(self, storage):
        super().__init__(storage, "own")

    def __arrow_ext_serialize__(self):
        return b""


def run():
    pyarrow.PyExtensionType = OwnBase
    import datasets

    kind = datasets.Array2D((1, 2), "int32")()
    column = pyarrow.ExtensionArray.from_storage(kind, pyarrow.array([[[1, 2]]], kind.storage_type))
    return [column.to_pylist(), kind.extension_name]
