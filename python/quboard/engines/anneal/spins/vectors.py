"""Vectors of 64 bytes for Numba kernels, as LLVM's own vector types.

LLVM splits such a vector over the registers of whatever processor it compiles for, so code that
uses them is vectorised on every target, and a running sum stays in registers. A loop over lanes
that is left to the auto-vectoriser writes its sum back to memory after every term.

A mask is a vector of integers in which each lane has all bits set or none. Integers wrap around.
"""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

VECTOR_BYTES = 64


class Vector(types.Type):
    """Numba's type for as many numbers of one type as fill a vector."""

    def __init__(self, number: Any) -> None:
        self.number = number
        self.lanes = 8 * VECTOR_BYTES // number.bitwidth
        self.is_float = isinstance(number, types.Float)
        super().__init__(name=f"Vector({number})")

    def mask(self) -> Vector:
        """The type of a mask with as many lanes."""
        return Vector(types.Integer.from_bitwidth(self.number.bitwidth))


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        number = manager.lookup(vector.number).get_value_type()
        super().__init__(manager, vector, ir.VectorType(number, vector.lanes))


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = context.get_value_type(Vector(array_type.dtype))
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


@intrinsic
def lane_count(typing: Any, array: Any) -> Any:
    """How many of the array's numbers fill a vector, as a constant."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_constant(types.intp, Vector(array.dtype).lanes)

    return types.intp(array), generate


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The vector that starts at an index of a flat, contiguous array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=1)

    return Vector(array.dtype)(array, types.intp), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector to a flat, contiguous array, starting at an index."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=1)
        return context.get_dummy_value()

    return types.none(array, types.intp, Vector(array.dtype)), generate


@intrinsic
def broadcast(typing: Any, number: Any) -> Any:
    """The number in every lane."""
    vector = Vector(number)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zeros = ir.Constant(context.get_value_type(vector), None)
        first = builder.insert_element(zeros, arguments[0], ir.IntType(32)(0))
        from_first = ir.Constant(ir.VectorType(ir.IntType(32), vector.lanes), None)
        return builder.shuffle_vector(first, zeros, from_first)

    return vector(number), generate


@intrinsic
def subtract(typing: Any, left: Any, right: Any) -> Any:
    """left - right in each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fsub(*arguments) if left.is_float else builder.sub(*arguments)

    return left(left, left), generate


@intrinsic
def less(typing: Any, left: Any, right: Any) -> Any:
    """The mask of the lanes in which left < right."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        compare = builder.fcmp_ordered if left.is_float else builder.icmp_signed
        return builder.sext(compare("<", *arguments), context.get_value_type(left.mask()))

    return left.mask()(left, left), generate


@intrinsic
def minimum(typing: Any, left: Any, right: Any) -> Any:
    """The lesser of the two in each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        compare = builder.fcmp_ordered if left.is_float else builder.icmp_signed
        return builder.select(compare("<", *arguments), *arguments)

    return left(left, left), generate


@intrinsic
def keep(typing: Any, vector: Any, mask: Any) -> Any:
    """The vector in the lanes of the mask, and zero in the others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, chosen = arguments
        bits = builder.and_(builder.bitcast(values, chosen.type), chosen)
        return builder.bitcast(bits, values.type)

    return vector(vector, vector.mask()), generate


@intrinsic
def negate_outside(typing: Any, vector: Any, mask: Any) -> Any:
    """The vector in the lanes of the mask, and its negative in the others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, chosen = arguments
        if not vector.is_float:
            return builder.sub(chosen, builder.xor(values, chosen))
        inside = builder.icmp_signed("<", chosen, ir.Constant(chosen.type, None))
        return builder.select(inside, values, builder.fneg(values))

    return vector(vector, vector.mask()), generate


@intrinsic
def toggle(typing: Any, mask: Any, changes: Any) -> Any:
    """The mask, inverted in the lanes of another."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.xor(*arguments)

    return mask(mask, mask), generate
