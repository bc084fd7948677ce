"""Mutable records that Python and kernels share by address.

A chain has dozens of arrays. Numba's `structref` can hold them, but counts references at each access: the partition
sampler takes 1.6 to 1.9 times as long with it. A `Struct` is one pointer, and needs no reference counts.

Inside a kernel its arrays are bare pointers: they can be indexed from 0, and have no length, slices or bounds checks.
To look for an index out of range, set `NUMBA_DISABLE_JIT=1`, which runs the kernels on the NumPy arrays themselves.
"""

from typing import Any, ClassVar, Self, dataclass_transform, get_args, get_type_hints

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, lower_getattr_generic, lower_setattr_generic, models, register_model, unbox

Bytes = np.ndarray[Any, np.dtype[np.uint8]]
Int32s = np.ndarray[Any, np.dtype[np.int32]]
Int64s = np.ndarray[Any, np.dtype[np.int64]]
UInt64s = np.ndarray[Any, np.dtype[np.uint64]]
Float32s = np.ndarray[Any, np.dtype[np.float32]]
Float64s = np.ndarray[Any, np.dtype[np.float64]]

PADDED = 16
"""The length to give a short array that is written often, so that those of two threads never share a cache line."""


class _StructType(types.Type):
    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        self.fields = fields
        super().__init__(name)


class _Field:
    """One 8-byte word of a struct: a number, or the address of an array or struct that it keeps alive."""

    def __init__(self, name: str, word: int, annotation: Any) -> None:
        self.name, self.word = name, word
        self.dtype = np.dtype(get_args(get_args(annotation)[1])[0]) if get_args(annotation) else None
        self.is_number = annotation in (int, float)
        if self.is_number:
            self.type = types.float64 if annotation is float else types.int64
        elif self.dtype is None:
            self.type = annotation._numba_type_
        else:
            self.type = types.CPointer(numba.from_dtype(self.dtype))

    def _words(self, struct: "Struct") -> np.ndarray:
        return struct._words.view(np.float64) if self.type is types.float64 else struct._words

    def __get__(self, struct: "Struct", owner: type) -> Any:
        return self._words(struct).item(self.word) if self.is_number else struct._held[self.name]

    def __set__(self, struct: "Struct", value: Any) -> None:
        if self.is_number:
            self._words(struct)[self.word] = value
        elif self.dtype is None:
            struct._held[self.name], struct._words[self.word] = value, value.address
        else:
            array = np.ascontiguousarray(value, self.dtype)
            struct._held[self.name], struct._words[self.word] = array, array.ctypes.data


@dataclass_transform(kw_only_default=True)
class Struct:
    """Declare fields as in a dataclass: `int`, `float`, one of the array types above, or another `Struct`."""

    _numba_type_: ClassVar[Any]
    _defaults: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls)
        fields = [_Field(name, word, hints[name]) for word, name in enumerate(cls.__annotations__)]
        cls._defaults = {field.name: vars(cls)[field.name] for field in fields if field.name in vars(cls)}
        cls._numba_type_ = _StructType(f"{cls.__module__}.{cls.__name__}", {field.name: field.type for field in fields})
        for field in fields:
            setattr(cls, field.name, field)

    def __init__(self, **values: Any) -> None:
        values = self._defaults | values
        if wrong := values.keys() ^ self._numba_type_.fields.keys():
            raise TypeError(f"{type(self).__name__} has missing or unknown fields: {', '.join(sorted(wrong))}")
        self._words = np.zeros(len(values), np.int64)
        self._held: dict[str, Any] = {}
        self.address = self._words.ctypes.data
        for name, value in values.items():
            setattr(self, name, value)

    def replace(self, **changes: Any) -> Self:
        """A copy that shares this one's arrays."""
        return type(self)(**{name: getattr(self, name) for name in self._numba_type_.fields} | changes)


register_model(_StructType)(models.OpaqueModel)


@infer_getattr
class _FieldTypes(AttributeTemplate):
    key = _StructType

    def generic_resolve(self, struct: _StructType, name: str) -> Any:
        return struct.fields.get(name)


def _field_pointer(context: Any, builder: Any, struct: _StructType, address: Any, name: str) -> Any:
    word = builder.gep(address, [ir.IntType(64)(8 * list(struct.fields).index(name))], inbounds=True)
    return builder.bitcast(word, context.get_value_type(struct.fields[name]).as_pointer())


@lower_getattr_generic(_StructType)
def _read(context: Any, builder: Any, struct: _StructType, address: Any, name: str) -> Any:
    return builder.load(_field_pointer(context, builder, struct, address, name))


@lower_setattr_generic(_StructType)
def _write(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    struct, given = signature.args
    value = context.cast(builder, arguments[1], given, struct.fields[name])
    builder.store(value, _field_pointer(context, builder, struct, arguments[0], name))


@unbox(_StructType)
def _unbox(struct: _StructType, instance: Any, unboxer: Any) -> NativeValue:
    address = unboxer.pyapi.object_getattr_string(instance, "address")
    pointer = unboxer.pyapi.long_as_voidptr(address)
    unboxer.pyapi.decref(address)
    return NativeValue(pointer)
