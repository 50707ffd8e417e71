"""Work on sixteen pixels of a row at once.

numba's own vectoriser leaves spans this short to a scalar loop. LLVM turns these vectors into whatever the
processor has. Nothing here checks bounds: a canvas's rows are a multiple of `LANES` long.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import extending, types

LANES = 16
_INT = ir.IntType(32)
_COUNTING = ir.Constant(ir.VectorType(_INT, LANES), list(range(LANES)))
intrinsic: Callable[[Any], Callable[..., Any]] = extending.intrinsic


def _spread(builder: Any, value: Any) -> Any:
    vector = builder.insert_element(ir.VectorType(value.type, LANES)(ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(vector, vector, _COUNTING.type(None))


def _block(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> tuple[Any, Any]:
    """The address of an array's lanes from a flat index on, and their values."""
    vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    start = builder.gep(context.make_array(kind)(context, builder, array).data, [at])
    address = builder.bitcast(start, vector.as_pointer())
    return address, builder.load(address, align=4, typ=vector)


def _columns(builder: Any, column: Any, first: Any, last: Any) -> tuple[Any, Any]:
    """Each lane's column, and whether it is from `first` to `last`."""
    columns = builder.add(_spread(builder, column), _COUNTING)
    after = builder.icmp_signed(">=", columns, _spread(builder, first))
    return columns, builder.and_(after, builder.icmp_signed("<=", columns, _spread(builder, last)))


@intrinsic
def fill(_: Any, nearness: Any, paints: Any, at: Any, span: Any, line: Any, coat: Any) -> Any:
    """Paint the pixels from flat index `at` on, where the new surface is nearer than the old.

    `span` is the column of `at`, and the first and last columns to paint. `line` is the nearness at column 0
    and its step. `coat` is the paint, the bits of the old paint to keep, and the least old paint to spare.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        near_at, near = _block(context, builder, signature.args[0], values[0], values[2])
        paint_at, old = _block(context, builder, signature.args[1], values[1], values[2])
        columns, inside = _columns(builder, *(builder.extract_value(values[3], n) for n in range(3)))
        start, step = (_spread(builder, builder.extract_value(values[4], n)) for n in range(2))
        paint, kept, spared = (_spread(builder, builder.extract_value(values[5], n)) for n in range(3))
        new = builder.fadd(start, builder.fmul(step, builder.sitofp(columns, near.type)))
        wins = builder.and_(inside, builder.fcmp_ordered(">", new, near))
        wins = builder.and_(wins, builder.icmp_signed("<", old, spared))
        builder.store(builder.select(wins, new, near), near_at, align=4)
        builder.store(
            builder.select(wins, builder.or_(builder.and_(old, kept), paint), old), paint_at, align=4
        )

    three, two = types.UniTuple(types.int32, 3), types.UniTuple(types.float32, 2)
    return types.void(nearness, paints, types.intp, three, two, three), generate


@intrinsic
def any_further(_: Any, nearness: Any, at: Any, span: Any, than: Any) -> Any:
    """Whether any pixel of a span, given as for `fill`, is less near than `than`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        near = _block(context, builder, signature.args[0], values[0], values[1])[1]
        inside = _columns(builder, *(builder.extract_value(values[2], n) for n in range(3)))[1]
        found = builder.and_(inside, builder.fcmp_ordered("<", near, _spread(builder, values[3])))
        bits = ir.IntType(LANES)
        return builder.icmp_unsigned("!=", builder.bitcast(found, bits), bits(0))

    return types.boolean(nearness, types.intp, types.UniTuple(types.int32, 3), types.float32), generate
