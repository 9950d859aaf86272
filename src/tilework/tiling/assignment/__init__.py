"""Cover rows with tiles whose items are fixed.

`row_cover.cover_rows` chooses each row's tiles. `given_rows` does so for a policy's given tiles.
"""
