-- The energy that a phone's parts drew.

INCLUDE PERFETTO MODULE counters.intervals;

-- The power rails, with their names and subsystems. track_id is NULL for one without values.
CREATE PERFETTO TABLE android_power_rails_metadata(
  power_rail_name STRING, raw_power_rail_name STRING, friendly_name STRING, track_id LONG,
  subsystem_name STRING
) AS
SELECT DISTINCT name AS power_rail_name, extract_arg(f.arg_set_id, 'rail') AS raw_power_rail_name,
  extract_arg(f.arg_set_id, 'purpose') AS friendly_name, t.id AS track_id,
  extract_arg(f.arg_set_id, 'subsystem') AS subsystem_name
FROM system_fact f LEFT JOIN counter_track t USING (name)
WHERE kind = 'counter' AND raw_power_rail_name NOT NULL;

-- Each rail's energy in microjoules as steps, with the power in mW until the next.
CREATE PERFETTO TABLE android_power_rails_counters(
  id ID(counter.id), ts TIMESTAMP, dur DURATION, power_rail_name STRING, raw_power_rail_name STRING,
  energy_since_boot DOUBLE, energy_since_boot_at_end DOUBLE, average_power DOUBLE,
  energy_delta DOUBLE, track_id LONG, value DOUBLE
) AS
SELECT id, ts, dur, power_rail_name, raw_power_rail_name, value AS energy_since_boot,
  next_value AS energy_since_boot_at_end, (next_value - value) / dur * 1e6 AS average_power,
  delta_value AS energy_delta, track_id, value
FROM _steps_where!(id IN (SELECT track_id FROM android_power_rails_metadata))
JOIN android_power_rails_metadata USING (track_id);
