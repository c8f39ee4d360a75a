class Error(RuntimeError):
    """The base of wgk's exceptions."""


class ArgumentError(Error, ValueError):
    """The call or the file is wrong, on any device."""


class UnsupportedError(Error):
    """Valid, but past what wgk or this device can do."""


class OutOfMemoryError(Error, MemoryError):
    """The device has no memory left. It is still usable."""


class DeviceError(Error):
    """There is no adapter, the device was lost, or its driver refused a shader."""
