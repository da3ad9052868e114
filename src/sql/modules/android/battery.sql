-- The battery.

-- The battery's counters of one time, side by side.
CREATE PERFETTO TABLE android_battery_charge(
  ts TIMESTAMP, current_avg_ua DOUBLE, capacity_percent DOUBLE, charge_uah DOUBLE,
  current_ua DOUBLE, voltage_uv DOUBLE, energy_counter_uwh DOUBLE, power_mw DOUBLE
) AS
SELECT ts,
  max(value) FILTER (WHERE name = 'batt.current.avg_ua') AS current_avg_ua,
  max(value) FILTER (WHERE name = 'batt.capacity_pct') AS capacity_percent,
  max(value) FILTER (WHERE name = 'batt.charge_uah') AS charge_uah,
  max(value) FILTER (WHERE name = 'batt.current_ua') AS current_ua,
  max(value) FILTER (WHERE name = 'batt.voltage_uv') AS voltage_uv,
  max(value) FILTER (WHERE name = 'batt.energy_counter_uwh') AS energy_counter_uwh,
  max(value) FILTER (WHERE name = 'batt.power_mw') AS power_mw
FROM counter_track t CROSS JOIN counter c ON c.track_id = t.id
WHERE name GLOB 'batt.*'
GROUP BY ts
ORDER BY ts;
