def blame(*arguments):
    return None
