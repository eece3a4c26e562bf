def retype(program, entry, shapes, dtypes):
    raise NotImplementedError
