"""Patterns that fill a buffer. Each ends just before the barrier that publishes the data.

KILLING_FILLS overwrite every byte they wrote before. Each of LOOP_CARRIED_FILLS is a variation
of one of those, in which a later iteration reads what an earlier iteration wrote.
"""

from collections.abc import Callable

import model as m
from builder import INTEGERS, THREAD_DATA, Builder, FilledBuffer, Scope
from expr import (
    BLOCK_SIZE,
    PARAMETER,
    THREAD,
    ZERO,
    Expr,
    create_constant,
    create_input_load,
    create_variable,
)
from inputs import DATA, THREADS, WARP

FillFunction = Callable[[Builder, Scope], FilledBuffer]

ROW = create_constant(THREADS)


def _fill_row(builder: Builder, scope: Scope) -> FilledBuffer:
    buffer = builder.get_buffer(scope, THREADS)
    index = builder.create_permutation()
    scope.add_statements(builder.create_store(builder.create_alias(scope, buffer, 0.06), index))
    if buffer.element in INTEGERS and builder.draw_boolean(0.2):
        scope.add_statements(
            m.If(builder.create_thread_condition(), [m.Access(m.Effect.UPDATE, buffer, index)])
        )
    if builder.draw_boolean(0.15):
        scope.add_statements(builder.create_load(buffer, index))
    return FilledBuffer(buffer, ROW)


def _fill_rows(builder: Builder, scope: Scope) -> FilledBuffer:
    row_count = builder.choose(2, 3)
    buffer = builder.get_buffer(scope, row_count * THREADS)
    if builder.draw_boolean(0.5):
        scope.add_statements(
            *(builder.create_store(buffer, THREAD + row * THREADS) for row in range(row_count))
        )
    else:
        loop = builder.create_loop(0, row_count)
        index = builder.choose(loop.counter * THREADS + THREAD, THREAD * row_count + loop.counter)
        loop.body.append(builder.create_store(buffer, index))
        scope.add_statements(loop)
    return FilledBuffer(buffer, create_constant(row_count * THREADS))


def _fill_strided(builder: Builder, scope: Scope) -> FilledBuffer:
    buffer = builder.get_buffer(scope, builder.choose(17, 64, 100, 150))
    scope.add_statements(
        builder.create_fill_loop(
            buffer, THREAD, buffer.count, builder.choose(BLOCK_SIZE, BLOCK_SIZE, ROW)
        )
    )
    return FilledBuffer(buffer, buffer.count)


def _fill_guarded(builder: Builder, scope: Scope) -> FilledBuffer:
    span = builder.choose(create_constant(WARP), create_constant(7), PARAMETER * 16)
    buffer = builder.get_buffer(scope, 48)
    scope.add_statements(m.If(span > THREAD, [builder.create_store(buffer, THREAD)]))
    return FilledBuffer(buffer, span)


def _fill_in_both_branches(builder: Builder, scope: Scope) -> FilledBuffer:
    buffer = builder.get_buffer(scope, THREADS)
    condition = builder.choose(
        builder.create_thread_condition(),
        builder.create_uniform_condition(scope),
        scope.iteration & 1,
    )
    scope.add_statements(
        m.If(
            condition,
            [builder.create_store(buffer, THREAD)],
            [builder.create_store(buffer, THREAD)],
        )
    )
    return FilledBuffer(buffer, ROW)


def _fill_by_leader_threads(builder: Builder, scope: Scope) -> FilledBuffer:
    if builder.draw_boolean(0.5):
        scalar = builder.create_array(scope, 1, INTEGERS)
        scope.add_statements(
            m.If(THREAD.equals(builder.choose(0, 5)), [builder.create_store(scalar, ZERO)])
        )
        return FilledBuffer(scalar, create_constant(1))
    buffer = builder.get_buffer(scope, 2)
    scope.add_statements(
        m.If((THREAD & (WARP - 1)).equals(0), [builder.create_store(buffer, THREAD >> 5)])
    )
    return FilledBuffer(buffer, create_constant(2))


def _fill_histogram(builder: Builder, scope: Scope) -> FilledBuffer:
    buffer = builder.get_buffer(scope, builder.choose(16, 100, 128), [m.WORD])
    scope.add_statements(
        builder.create_fill_loop(buffer, THREAD, buffer.count), builder.create_barrier()
    )
    scope.add_statements(
        m.Access(m.Effect.ATOMIC, buffer, builder.create_index_below(buffer.count))
    )
    return FilledBuffer(buffer, buffer.count)


def _fill_by_tree_reduction(builder: Builder, scope: Scope) -> FilledBuffer:
    """Adds a block reduction with barriers, or a warp reduction without them."""
    buffer = builder.get_buffer(scope, THREADS, INTEGERS)
    is_per_warp = builder.draw_boolean(0.4)
    width = create_variable(builder.create_name("i"))
    lane = THREAD & (WARP - 1) if is_per_warp else THREAD
    step = m.If(
        lane < width,
        [builder.create_load(buffer, THREAD + width), m.Access(m.Effect.UPDATE, buffer, THREAD)],
    )
    first, second = (m.WeakSync() if is_per_warp else builder.create_barrier() for _ in range(2))
    start = create_constant(16 if is_per_warp else 32)
    steps = m.Loop(width, start, width >= 1, width >> 2, [first, step])
    scope.add_statements(builder.create_store(buffer, THREAD), steps)
    if is_per_warp:
        scope.add_statements(second, builder.create_load(buffer, THREAD & WARP))
    return FilledBuffer(buffer, builder.choose(create_constant(1), ROW))


def _fill_scattered(builder: Builder, scope: Scope) -> FilledBuffer:
    """Adds stores with iteration-dependent indices, after a fill of the whole buffer."""
    buffer = builder.get_buffer(scope, 2 * THREADS)
    scope.add_statements(
        builder.create_fill_loop(buffer, THREAD, buffer.count), builder.create_barrier()
    )
    scope.add_statements(
        builder.create_store(
            buffer,
            THREAD * 2 + builder.choose(builder.create_thread_condition(), scope.iteration & 1),
        )
    )
    return FilledBuffer(buffer, buffer.count)


def add_broadcast(builder: Builder, scope: Scope, value: Expr) -> Expr:
    """Broadcasts the uniform `value` through a shared scalar, and returns the loaded value."""
    scalar = builder.create_array(scope, 1, [m.WORD])
    name = create_variable(builder.create_name("u"), is_data_dependent=True)
    scope.add_statements(
        m.If(THREAD.equals(0), [m.Access(m.Effect.STORE, scalar, ZERO, value=value)])
    )
    scope.add_statements(
        builder.create_barrier(), m.Access(m.Effect.LOAD, scalar, ZERO, result_name=name)
    )
    return name


def _create_parity(builder: Builder, scope: Scope) -> Expr:
    """Returns the parity of the iteration, from a source that may appear loop-invariant."""
    parity = scope.iteration & 1
    if not builder.has_data_addresses or builder.draw_boolean(0.5):
        return parity
    if builder.draw_boolean(0.5):
        return create_input_load(parity)
    if builder.draw_boolean(0.5):
        return add_broadcast(builder, scope, parity)
    vote = m.Vote(create_variable(builder.create_name("u")), parity & THREAD)
    scope.add_statements(vote)
    return vote.result_name


def _fill_with_varying_guard(builder: Builder, scope: Scope) -> FilledBuffer:
    buffer = builder.get_buffer(scope, THREADS)
    parity = _create_parity(builder, scope)
    guard = builder.choose(
        ROW - parity * builder.choose(1, WARP) > THREAD,
        parity.equals(0),
        parity.equals(0).create_logical_or(builder.create_thread_condition()),
        parity.equals(0).create_logical_or(builder.create_uniform_condition(scope)),
        (create_input_load(scope.iteration * THREADS + THREAD + DATA) & parity).equals(0),
    )
    scope.add_statements(m.If(guard, [builder.create_store(buffer, THREAD)]))
    return FilledBuffer(buffer, ROW)


def _fill_with_varying_index(builder: Builder, scope: Scope) -> FilledBuffer:
    buffer = builder.get_buffer(scope, 2 * THREADS)
    parity = _create_parity(builder, scope)
    row_index = builder.choose(parity, parity & builder.create_thread_condition())
    scope.add_statements(
        builder.create_store(buffer, builder.choose(row_index * THREADS + THREAD, parity + THREAD))
    )
    return FilledBuffer(buffer, ROW)


def _fill_with_varying_loop(builder: Builder, scope: Scope) -> FilledBuffer:
    buffer = builder.get_buffer(scope, builder.choose(100, 128))
    parity = _create_parity(builder, scope)
    loop = builder.choose(
        builder.create_fill_loop(buffer, THREAD + parity * WARP, buffer.count),
        builder.create_fill_loop(buffer, THREAD, buffer.count - parity),
        builder.create_fill_loop(buffer, THREAD, buffer.count - parity * WARP),
        builder.create_fill_loop(buffer, THREAD, buffer.count, (parity + 1) * BLOCK_SIZE),
    )
    scope.add_statements(loop)
    return FilledBuffer(buffer, buffer.count)


def _fill_with_loop_exit(builder: Builder, scope: Scope) -> FilledBuffer:
    buffer = builder.get_buffer(scope, 2 * THREADS)
    parity = _create_parity(builder, scope)
    loop = builder.create_fill_loop(buffer, THREAD, buffer.count)
    jump = m.Jump(builder.choose(m.JumpTarget.LOOP, m.JumpTarget.ITERATION))
    loop.body.insert(0, m.If(parity & (loop.counter >= THREADS), [jump]))
    scope.add_statements(loop)
    return FilledBuffer(buffer, buffer.count)


def _fill_partially(builder: Builder, scope: Scope) -> FilledBuffer:
    """Every iteration writes the same bytes, which are a strict subset of the initialized bytes."""
    buffer = builder.get_buffer(scope, builder.choose(65, 100))
    count = buffer.count
    scope.add_statements(
        m.If(
            scope.iteration.equals(0),
            [builder.create_fill_loop(buffer, THREAD, count), builder.create_barrier()],
        )
    )
    partial_fill = builder.choose(
        builder.create_fill_loop(buffer, THREAD + 1, count),
        builder.create_fill_loop(buffer, THREAD, count - 1),
        builder.create_fill_loop(buffer, THREAD, count - 2),
        builder.create_fill_loop(buffer, THREAD, count, BLOCK_SIZE + 1),
        builder.create_fill_loop(buffer, THREAD * 2, count, BLOCK_SIZE * 2),
        builder.create_fill_loop(buffer, THREAD, PARAMETER * 20),
        builder.create_store(buffer, THREAD),
    )
    scope.add_statements(partial_fill, builder.create_barrier())
    read_loop = builder.create_loop(THREAD, count, BLOCK_SIZE)
    read_loop.body.append(builder.create_load(buffer, read_loop.counter))
    scope.add_statements(read_loop)
    return FilledBuffer(buffer, count)


def _fill_by_accumulation(builder: Builder, scope: Scope) -> FilledBuffer:
    buffer = builder.get_buffer(scope, THREADS, [m.WORD])
    scope.add_statements(m.If(scope.iteration.equals(0), [builder.create_store(buffer, THREAD)]))
    scope.add_statements(m.Access(builder.choose(m.Effect.UPDATE, m.Effect.ATOMIC), buffer, THREAD))
    return FilledBuffer(buffer, ROW)


def _fill_after_read(builder: Builder, scope: Scope) -> FilledBuffer:
    buffer = builder.get_buffer(scope, THREADS)
    reads_own_element = builder.draw_boolean(0.5)
    scope.add_statements(
        m.If(
            scope.iteration >= 1,
            [
                builder.create_load(
                    buffer, THREAD if reads_own_element else builder.create_index_below(ROW)
                )
            ],
        )
    )
    if not reads_own_element:
        scope.add_statements(builder.create_barrier())
    scope.add_statements(builder.create_store(buffer, THREAD))
    return FilledBuffer(buffer, ROW)


def _fill_around_read(builder: Builder, scope: Scope) -> FilledBuffer:
    """Adds a load after a store and an optional barrier, but before its element is stored."""
    buffer = builder.get_buffer(scope, 2 * THREADS)
    scope.add_statements(builder.create_store(buffer, THREAD))
    if builder.draw_boolean(0.5):
        scope.add_statements(builder.create_barrier())
    scope.add_statements(
        m.If(scope.iteration >= 1, [builder.create_load(buffer, THREAD + THREADS)])
    )
    scope.add_statements(builder.create_store(buffer, THREAD + THREADS))
    return FilledBuffer(buffer, create_constant(2 * THREADS))


def _fill_around_warp_read(builder: Builder, scope: Scope) -> FilledBuffer:
    """Each half-warp stores in sequence; the first reads the elements of the second in between."""
    buffer = builder.get_buffer(scope, THREADS)
    is_low_half, is_high_half = (THREAD & 16).equals(0), THREAD & 16
    early_load = m.If(scope.iteration >= 1, [builder.create_load(buffer, THREAD + 16)])
    scope.add_statements(
        m.If(is_low_half, [builder.create_store(buffer, THREAD), early_load]), m.WeakSync()
    )
    scope.add_statements(m.If(is_high_half, [builder.create_store(buffer, THREAD)]))
    return FilledBuffer(buffer, ROW)


def _fill_with_varying_target(builder: Builder, scope: Scope) -> FilledBuffer:
    """Stores to the same index of a different array on each iteration."""
    first = builder.get_buffer(scope, THREADS)
    second = builder.create_array(scope, THREADS, [first.element])
    pointer = m.Buffer(builder.create_name("p"), first.element, ROW, THREADS)
    pointer_path = builder.choose(m.PointerPath.SELECT, m.PointerPath.TABLE)
    scope.add_statements(
        m.Bind(pointer, pointer_path, (first, second), _create_parity(builder, scope))
    )
    scope.add_statements(
        builder.create_store(pointer, THREAD),
        builder.create_barrier(),
        builder.create_load(pointer, builder.create_index_below(ROW)),
    )
    return FilledBuffer(first, ROW)


KILLING_FILLS: tuple[FillFunction, ...] = (
    *[_fill_row] * 5,
    *[_fill_rows, _fill_strided] * 2,
    _fill_guarded,
    _fill_in_both_branches,
    _fill_by_leader_threads,
    _fill_histogram,
    _fill_by_tree_reduction,
    _fill_scattered,
)
LOOP_CARRIED_FILLS: tuple[FillFunction, ...] = (
    *[_fill_with_varying_guard, _fill_with_varying_loop, _fill_partially] * 4,
    *[_fill_with_varying_index] * 2,
    _fill_with_loop_exit,
    _fill_by_accumulation,
    _fill_after_read,
    _fill_around_read,
    _fill_around_warp_read,
    _fill_with_varying_target,
)


def _fill_with_disagreement(
    builder: Builder, scope: Scope, is_partial: Expr, is_in_loop_bound: bool
) -> FilledBuffer:
    """Where the constant `is_partial` is 1, odd iterations overwrite only a part of the buffer."""
    buffer = builder.get_buffer(scope, THREADS)
    bound = ROW - (scope.iteration & is_partial) * builder.choose(1, WARP)
    if is_in_loop_bound:
        scope.add_statements(builder.create_fill_loop(buffer, THREAD, bound))
    else:
        guard = is_partial.equals(0).create_logical_or(
            builder.choose(scope.iteration.equals(0), bound > THREAD)
        )
        scope.add_statements(m.If(guard, [builder.create_store(buffer, THREAD)]))
    return FilledBuffer(buffer, ROW)


def add_fill(builder: Builder, scope: Scope) -> FilledBuffer:
    if scope.iteration is not ZERO:
        if is_partial := builder.draw_disagreement("a guard", 0.2):
            return _fill_with_disagreement(builder, scope, is_partial, is_in_loop_bound=False)
        if is_partial := builder.draw_disagreement("a loop bound", 0.15):
            return _fill_with_disagreement(builder, scope, is_partial, is_in_loop_bound=True)
    add_loop_carried_fill = builder.choose(*LOOP_CARRIED_FILLS)
    if scope.iteration is not ZERO and builder.draw_edge_case(
        add_loop_carried_fill.__name__.removeprefix("_fill_").replace("_", " "), 4
    ):
        return add_loop_carried_fill(builder, scope)
    return builder.choose(*KILLING_FILLS)(builder, scope)


def add_copy_phase(builder: Builder, scope: Scope) -> None:
    """Fills an array with cp.async and reads it, optionally prefetching data that is never read."""
    element_count = builder.choose(1, 1, 2, 4)
    row = element_count * THREADS
    array = builder.create_array(scope, 2 * row, [m.WORD], element_count * m.WORD.size)
    scope.add_statements(
        m.Access(m.Effect.COPY, array, THREAD * element_count, element_count=element_count)
    )
    waits: list[m.Block] = [[m.Wait()], [m.Commit(), m.Wait(0)]]
    scope.add_statements(*builder.choose(*waits), builder.create_barrier())
    scope.add_statements(
        builder.create_load(array, builder.create_index_below(create_constant(row)))
    )
    is_in_flight = builder.draw_edge_case("copy in flight", 4)
    if not is_in_flight and builder.draw_boolean(0.5):
        return
    scope.add_statements(
        m.Access(m.Effect.COPY, array, THREAD * element_count + row, element_count=element_count)
    )
    if not is_in_flight:
        group_count = builder.choose(0, 1)
        scope.add_statements(*(m.Commit() for _ in range(group_count + 1)), m.Wait(group_count))
        return
    optional_loop = builder.create_loop(0, builder.create_uniform_condition(scope))
    optional_loop.body.append(m.Wait(0))
    endings: list[m.Block] = [
        [m.Commit()],
        [m.Wait(0)],  # the copy is in no group
        [m.Commit(), m.Wait(1)],
        [m.Commit(), m.Commit(), m.Wait(2)],
        [m.Commit(), m.Wait(2), m.Commit()],
        [m.Commit(), optional_loop],
        [m.Commit(), m.If(builder.create_uniform_condition(scope), [m.Wait(0)])],
        [m.Commit(), m.If(builder.create_thread_condition(), [m.Wait(0)])],
        [m.Commit(), builder.create_barrier(), m.Wait(0)],
    ]
    ending = builder.choose(*endings)
    scope.add_statements(*ending)
    if ending is endings[-1]:  # the wait comes after the last barrier
        filled_buffer = _fill_row(builder, scope)
        scope.add_statements(
            builder.create_barrier(),
            builder.create_load(filled_buffer.buffer, builder.create_index_below(ROW)),
        )


def create_private_accesses(builder: Builder, scope: Scope, has_whole_warps: bool) -> m.Block:
    """Returns accesses to a buffer that need no block-wide barrier, for divergent code."""
    buffer = builder.get_buffer(scope, 2 * THREADS)
    steps: m.Block = [
        builder.create_store(buffer, THREAD),
        builder.create_store(buffer, THREAD + THREADS),
    ]
    row = (THREAD_DATA if builder.has_data_addresses else PARAMETER) & 1
    if not has_whole_warps:
        return [*steps, builder.create_load(buffer, row * THREADS + THREAD)]
    return [
        *steps,
        m.WeakSync(),
        builder.create_load(buffer, row * THREADS + (THREAD ^ 1)),
        m.WeakSync(),
    ]
