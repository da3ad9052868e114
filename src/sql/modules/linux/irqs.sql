-- Interrupts.

-- The name of each interrupt's number.
CREATE PERFETTO VIEW linux_interrupt_mapping(id LONG, irq_id LONG, name STRING) AS
SELECT id, number AS irq_id, name FROM system_fact WHERE kind = 'interrupt';
