"""The library's statuses as exceptions. Each is also the built-in exception that Python has for its kind of fault."""


class Error(Exception):
    """A failure that the library reports. The message names the cause."""


class InvalidError(Error, ValueError):
    """A size, a stride, an index or another value is wrong."""


class Not24Error(InvalidError):
    """A group of four holds more than two non-zeros."""


class NotSupportedError(Error, TypeError):
    """The library does not serve these types, this format or this GPU."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the GPU has run out of memory."""


class DeviceError(Error, RuntimeError):
    """The GPU's runtime has failed, or does not match this build."""


class FileError(Error, OSError):
    """A file cannot be read, written or used."""


BY_STATUS: dict[int, type[Error]] = {
    1: InvalidError,
    2: InvalidError,
    3: InvalidError,
    4: NotSupportedError,
    5: Not24Error,
    6: OutOfMemoryError,
    7: DeviceError,
    8: FileError,
}
