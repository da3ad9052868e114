-- The clock rates of GPUs.

INCLUDE PERFETTO MODULE counters.intervals;

-- Each GPU's frequency, as steps.
CREATE PERFETTO TABLE android_gpu_frequency(
  ts TIMESTAMP, dur DURATION, gpu_id LONG, gpu_freq LONG, prev_gpu_freq LONG, next_gpu_freq LONG
) AS
SELECT ts, dur, gpu_id, cast_int!(value) AS gpu_freq,
  cast_int!(value - delta_value) AS prev_gpu_freq, cast_int!(next_value) AS next_gpu_freq
FROM _steps_where!(name = 'gpufreq') s JOIN gpu_counter_track t ON t.id = s.track_id
ORDER BY gpu_id, ts;
