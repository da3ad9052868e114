-- The packages of processes.

-- Whether a process is the kernel's own, or was started by it.
CREATE PERFETTO FUNCTION android_is_kernel_task(upid LONG) RETURNS BOOL AS
SELECT count(*) > 0
FROM process p LEFT JOIN process parent ON parent.upid = p.parent_upid
WHERE p.upid = $upid AND (0 IN (p.pid, parent.pid) OR parent.name = 'kthreadd');

-- Each process with its package. That is the one with its uid or, of several, the longest that
-- begins the process's name. An isolated process has a uid of its own, so only its name tells.
CREATE PERFETTO TABLE android_process_metadata(
  upid LONG, pid LONG, process_name STRING, uid LONG, shared_uid BOOL, user_id LONG,
  package_name STRING, version_code LONG, debuggable BOOL, is_kernel_task BOOL
) AS
WITH app AS (
  SELECT upid, pid, name, uid % 100000 AS app_id, uid / 100000 AS user_id,
    -- An app's sandboxes have its id plus 10,000 or 20,000.
    iif(uid % 100000 BETWEEN 20000 AND 39999, 10000 + uid % 10000, uid % 100000) AS owner
  FROM process
), sharing AS (
  SELECT uid AS owner, count(DISTINCT package_name) AS packages FROM package_list GROUP BY uid
), candidate AS (
  SELECT upid, k.* FROM app JOIN sharing USING (owner) JOIN package_list k ON k.uid = owner
  WHERE packages = 1 OR instr(name, package_name) = 1
  UNION ALL
  SELECT upid, k.* FROM app CROSS JOIN package_list k
  WHERE app_id >= 90000 AND instr(name, package_name) = 1
), best AS (
  SELECT upid, package_name, version_code, debuggable, max(length(package_name))
  FROM candidate GROUP BY upid
)
SELECT upid, pid, name AS process_name, app_id AS uid, nullif(packages > 1, 0) AS shared_uid,
  user_id, package_name, version_code, debuggable, android_is_kernel_task(upid) AS is_kernel_task
FROM app LEFT JOIN sharing USING (owner) LEFT JOIN best USING (upid)
ORDER BY upid;
