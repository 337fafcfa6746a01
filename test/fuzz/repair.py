"""Makes a program well defined with minimal additions, so that its edge cases are preserved."""

import model as m
from builder import Builder
from executor import Race, Trace, UndefinedBehavior, UninitializedRead, execute_kernel
from expr import THREAD, ZERO

_MAX_REPAIR_COUNT = 8


def repair_program(builder: Builder) -> dict[m.Kernel, Trace]:
    """Returns the traces of the program. Raises UndefinedBehavior if the repair fails."""
    program = builder.program
    initialized_arrays: set[tuple[m.Function, m.Array]] = set()
    for _ in range(_MAX_REPAIR_COUNT):
        traces = {}
        try:
            for kernel in program.kernels:  # a repair to a helper changes all of its kernels
                traces[kernel] = execute_kernel(program, kernel)
            return traces
        except Race as race:
            block, statement = race.insertion_point
            block.insert(block.index(statement), m.Barrier())
        except UninitializedRead as error:
            array = error.variable.array
            if (kernel.function, array) in initialized_arrays:
                raise
            initialized_arrays.add((kernel.function, array))
            _initialize_array(builder, kernel.function, array)
    raise UndefinedBehavior("too many repairs")


def _initialize_array(builder: Builder, kernel: m.Function, array: m.Array) -> None:
    """Writes the whole array once, after its declaration or before its first use."""
    fill: m.Block = [builder.create_fill_loop(array, THREAD, array.count), m.Barrier()]
    for block, statement in m.walk_statements(kernel.body):
        if (
            isinstance(statement, m.Declare)
            and statement.array is array
            and block is not kernel.body
        ):
            guarded_fill = (
                fill if statement.iteration is ZERO else [m.If(statement.iteration.equals(0), fill)]
            )
            insertion_index = block.index(statement) + 1
            block[insertion_index:insertion_index] = guarded_fill
            return
    first_use_index = next(
        i for i, statement in enumerate(kernel.body) if _uses_array(statement, array)
    )
    kernel.body[first_use_index:first_use_index] = fill


def _uses_array(root_statement: m.Statement, array: m.Array) -> bool:
    return any(
        (isinstance(statement, m.Access) and statement.buffer is array)
        or (isinstance(statement, m.Bind) and array in statement.sources)
        or (isinstance(statement, m.Call) and statement.pointer is array)
        for _, statement in m.walk_statements([root_statement])
    )
