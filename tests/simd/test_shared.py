"""Every way to read a cell's table gives its entries."""

import numpy as np
import pytest

from learngames.simd.compiler import Executable
from learngames.simd.lanes import F32, F64, I32
from learngames.simd.program import Program
from learngames.simd.shared import START, SharedArrays
from learngames.simd.tables import Table


@pytest.mark.parametrize("dtype", [F32, F64])
@pytest.mark.parametrize("shape", [(2, 3), (5, 7)])
def test_entries_rows_and_columns_of_two_tables_in_four_cells(shape, dtype):
    rng = np.random.default_rng(0)
    cells, program = rng.normal(size=(4, 2, *shape)), Program(width=4)
    shared = SharedArrays(program, cells[0])
    first, second = (shared.lookup(lambda cell, n=n: cell[n], of_play=True) for n in (0, 1))
    given, found = Table(program, "given", I32, 2), Table(program, "found", dtype, 2 + sum(shape))

    def read(first, second, row, column):
        along = [second[n, column] for n in range(shape[0])]
        return (
            first[row, column],
            second[row, column],
            *along,
            *(first[row, n] for n in range(shape[1])),
        )

    with program.task(0):
        for position, entry in enumerate(read(first, second, given.get(0), given.get(1))):
            found.set(entry, position)
    layout, contents = program.layout, [shared.contents(cell) for cell in cells]
    records, work = layout.records(4), layout.blocks(1)
    for lane, cell in enumerate(cells):
        layout.fill(records[lane : lane + 1], cell)
        records[START][lane] = 1 + lane * len(contents[0])
    records["given"][:, :, 0] = indices = rng.integers(shape, size=(4, 2))
    for name in layout.fields:
        layout.view(work, name)[0] = records[name]
    Executable(program).run(work, shared=np.concatenate([[0.0], *contents]))
    expected = [read(*cell, *index) for cell, index in zip(cells, indices, strict=True)]
    np.testing.assert_array_equal(layout.view(work, "found")[0, :, :, 0], np.array(expected, dtype))
