"""Helpers: functions that exist only inside the kernels that call them.

As a jitted function, each would be optimised and turned into machine code on its own, again inside
each of its callers, and again for each literal or unsigned argument. Here it is translated once,
and optimised as part of the kernel. A named tuple is passed by reference, where Numba would pass
seven scalars for each of its arrays. After inlining, LLVM keeps its fields in registers.

The library classes and the compiler's flags are not public, so pyproject.toml bounds Numba.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar

from numba import extending, types, version_info
from numba.core import cgutils, codegen, compiler
from numba.core.registry import cpu_target
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AttributeTemplate

F = TypeVar("F", bound=Callable[..., Any])

HELPERS: set[Callable[..., Any]] = set()


def helper(function: F) -> F:
    """Let kernels and other helpers call a function that allocates nothing.

    Its arguments are positional. Integers arrive with 64 bits, and of a named tuple it can only
    read the fields, or pass it on to a helper.
    """

    @cache
    def translated(arguments: tuple[Any, ...]) -> Any:
        return _translate(function, arguments)

    @wraps(function)
    def signature_for(*arguments: Any) -> Any:
        return translated(tuple(map(_passed_as, arguments))).signature

    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = translated(signature.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, values)

    extending.type_callable(function)(lambda _: signature_for)
    extending.lower_builtin(function, types.VarArg(types.Any))(call)
    HELPERS.add(function)
    return function


def _passed_as(argument: Any) -> Any:
    if isinstance(argument, types.BaseNamedTuple):
        return _TupleReference(argument)
    if isinstance(argument, types.Integer) and argument.bitwidth < 64:
        return types.int64
    return types.unliteral(argument)


def _translate(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.forceinline, flags.no_rewrites, flags.nrt, flags.error_model = True, True, False, "numpy"
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = _HelperLibrary(target.codegen(), function.__name__)
    return compiler.compile_extra(typing, target, function, arguments, None, flags, {}, library)


class _HelperLibrary(codegen.JITCodeLibrary):
    """Code that is only linked into other code."""

    def _optimize_final_module(self) -> None:
        # Numba 0.61 does so little to each function that its loops would not be vectorised.
        if version_info.short < (0, 62):
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _TupleReference(types.Type):
    """Numba's type for the address of a named tuple on a kernel's stack."""

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"&{target}")

    @property
    def key(self) -> Any:
        # By default it is the name, which two tuples can share though their fields differ.
        return self.target

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if other == self.target else None

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        # Numba numbers each translation, so a symbol need not spell out the fields' types.
        return self.target.instance_class.__name__, ()


@extending.register_model(_TupleReference)
class _TupleReferenceModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, reference: _TupleReference) -> None:
        target = manager.lookup(reference.target).get_value_type()
        super().__init__(manager, reference, target.as_pointer())


@extending.infer_getattr
class _FieldTypes(AttributeTemplate):
    key = _TupleReference

    def generic_resolve(self, reference: _TupleReference, name: str) -> Any:
        return dict(zip(reference.target.fields, reference.target, strict=True)).get(name)


@extending.lower_getattr_generic(_TupleReference)
def _read_field(context: Any, builder: Any, reference: Any, address: Any, name: str) -> Any:
    place = reference.target.fields.index(name)
    return builder.load(cgutils.gep_inbounds(builder, address, 0, place))


@extending.lower_cast(types.BaseNamedTuple, _TupleReference)
def _put_on_stack(context: Any, builder: Any, target: Any, reference: Any, value: Any) -> Any:
    return cgutils.alloca_once_value(builder, value)
