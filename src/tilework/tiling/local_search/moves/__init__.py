"""The moves of the local search: functions from tiles to tiles.

- `extract.extract_tiles`: move the majors that two tiles share to a new tile with both minor sets.
- `reassign.reassign_tiles`: let each major choose its tiles again, by solving a small set cover
  (`set_cover`) over its `candidates`.
- `merge.merge_tiles`: replace two tiles by their bounding tile, for some false positives.
- `split.split_tiles`: divide a tile in two, to remove false positives.
- `grow.grow_tiles`: build new tiles over the false negatives.

The cost is symmetric in rows and items, so each move is written once and runs on the matrix and on
its transpose (`OrientedMatrix`). As in SciPy, a *major* is an index along the first axis (a row,
or an item in the transpose) and a *minor* is an index along the other. A major *contains* the
minors of its nonzeros. An *assignment* is one major in one tile.

`major_weights` and `minor_weights` are the multiplicities of merged duplicates. A tile's *major
size* and *minor size* are the total weights of its majors and minors, and its cost is their sum.
`objective_weights` are the coefficients of cost, false positives and false negatives. A move that
creates or shrinks tiles consults `constraints`, except that reassign, whose majors choose
independently, is repaired afterwards for a minimum size. Each major has its own limits too: a
capacity in tiles, and protection against false positives. No move checks a conflict: `operators`
splits a tile that has one.

Each move also returns its *work*, a deterministic estimate of its running time. The literals that
kernels add to `state.work` are the relative costs of the adjacent loops. A long-running kernel
returns after `_WORK_PER_CALL` and is called again, so that Python can handle Ctrl-C.
"""
