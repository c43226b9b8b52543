"""The tables of a result of format 1, brought to today's form as they are opened."""

from functools import partial

import pyarrow as pa

from segspark.blocks.protocol import Blocks
from segspark.blocks.schemas import MEMBERSHIPS, PASSAGES, conformed

StoredTables = dict[str, tuple[Blocks[pa.Table], pa.Schema]]

_NO_SHARES = (
    "an earlier release stored only the memberships of these documents, so shares under its threshold count as 0; "
    "segspark edit gives a result with all shares"
)


def migrated(tables: StoredTables) -> tuple[StoredTables, list[str]]:
    """With any warning. The shares are filled from the memberships, and the columns that were added later are null."""
    if "shares" in tables or "memberships" not in tables:
        return tables, []
    tables = dict(tables)
    for name, today in (("memberships", MEMBERSHIPS), ("passages", PASSAGES)):
        blocks, stored = tables[name]
        schema = pa.unify_schemas([today, stored])
        tables[name] = blocks.map(partial(conformed, schema=schema)), schema
    return tables | {"shares": tables["memberships"]}, [_NO_SHARES]
