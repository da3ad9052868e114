-- The scheduler's states in words.

-- The name of a state such as R+; one that has none stays as it is.
CREATE PERFETTO FUNCTION sched_state_to_human_readable_string(short_name STRING) RETURNS STRING AS
WITH known(letters, words) AS (
  VALUES ('D', 'Uninterruptible Sleep'), ('I', 'Idle'), ('K', 'Wakekill'), ('N', 'No Load'),
    ('P', 'Parked'), ('R', 'Runnable'), ('R+', 'Runnable (Preempted)'), ('S', 'Sleeping'),
    ('T', 'Stopped'), ('W', 'Waking'), ('X', 'Exit (Dead)'), ('Z', 'Exit (Zombie)'),
    ('t', 'Traced'), ('x', 'Task Dead')
)
SELECT ifnull((SELECT words FROM known WHERE letters = $short_name), $short_name);

-- The same, followed by (IO) or (non-IO) if io_wait is known.
CREATE PERFETTO FUNCTION sched_state_io_to_human_readable_string(sched_state STRING, io_wait BOOL)
RETURNS STRING AS
SELECT sched_state_to_human_readable_string($sched_state)
  || iif($io_wait IS NULL, '', iif($io_wait, ' (IO)', ' (non-IO)'));
