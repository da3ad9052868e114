-- Helps other modules to pass lists of partition columns to the sweeps in src/sql/generators.

-- A column of `_rows`. A bare name that it lacks would be taken for a column of the result.
CREATE PERFETTO MACRO _of_rows(name ColumnName) RETURNS Expr AS _rows.$name;

-- A column under another name.
CREATE PERFETTO MACRO _renamed(name ColumnName, source ColumnName) RETURNS Expr AS
_sweep.$source AS $name;

-- The columns of `_rows` in a list, each after a comma.
CREATE PERFETTO MACRO _partitions_in(columns ColumnNameList) RETURNS Expr AS
__intrinsic_token_apply_prefix!(_of_rows, $columns);

-- The partition columns of `_sweep` under the names in a list, each after a comma.
CREATE PERFETTO MACRO _partitions_out(columns ColumnNameList) RETURNS Expr AS
__intrinsic_token_apply_prefix!(
  _renamed, $columns, (p0, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15));
