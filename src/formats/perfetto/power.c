/* Reads a device's batteries and power rails as counters. */
#include "base/numbers.h"
#include "formats/perfetto/reader.h"

enum { MICRO = 1000000, MILLISECOND = 1000000, PICOWATTS_A_MILLIWATT = 1000000000 };

static void emit_battery(Reader *reader, int64_t ts, const Perfetto__Battery *battery,
                         const char *quantity, CounterUnit unit, double value)
{
    const Text which = text_of(battery->name);
    Buffer name = { 0 };
    buffer_printf(&name, "batt.%.*s%s%s", TEXT_ARG(which), which.size ? "." : "", quantity);
    counter_emit(reader, ts, NO_PID, reader_intern(reader, buffer_text(&name)), unit, value);
    buffer_free(&name);
}

void battery_read(Reader *reader, const Payload *payload)
{
    const Perfetto__Battery *battery =
        reader_unpack(reader, &perfetto__battery__descriptor, payload->bytes);
    if (!battery)
        return;
    const bool derives_charge = battery->has_energy_uwh && battery->voltage_uv > 0;
    const int64_t charge =
        battery->has_charge_uah || !derives_charge
            ? battery->charge_uah
            : saturating_multiply(battery->energy_uwh, MICRO) / battery->voltage_uv;
    const int64_t power =
        saturating_multiply(battery->current_ua, battery->voltage_uv) / PICOWATTS_A_MILLIWATT;
    const struct {
        bool is_known;
        const char *name;
        CounterUnit unit;
        double value;
    } quantities[] = {
        { battery->has_charge_uah || derives_charge, "charge_uah", COUNTER_CHARGE, (double)charge },
        { battery->has_capacity_percent, "capacity_pct", COUNTER_PERCENT,
          (double)battery->capacity_percent },
        { battery->has_current_ua, "current_ua", COUNTER_CURRENT, (double)battery->current_ua },
        { battery->has_current_avg_ua, "current.avg_ua", COUNTER_CURRENT,
          (double)battery->current_avg_ua },
        { battery->has_voltage_uv, "voltage_uv", COUNTER_VOLTAGE, (double)battery->voltage_uv },
        { battery->has_current_ua && battery->has_voltage_uv, "power_mw", COUNTER_POWER,
          (double)MAX(power, -power) },
    };
    for (size_t i = 0; i < COUNT_OF(quantities); i++)
        if (quantities[i].is_known)
            emit_battery(reader, payload->ts, battery, quantities[i].name, quantities[i].unit,
                         quantities[i].value);
}

/* What the rails of Pixel phones feed, by the ends of their names; or NULL. */
static const char *purpose_of(Text rail)
{
    static const char *const purposes[][2] = {
        { "M_VDD_CPUCL0", "cpu.little" },
        { "M_VDD_CPUCL0_M", "cpu.little.mem" },
        { "M_VDD_CPUCL1", "cpu.mid" },
        { "M_VDD_CPUCL1_M", "cpu.mid.mem" },
        { "M_VDD_CPUCL2", "cpu.big" },
        { "M_VDD_INT", "system.fabric" },
        { "M_VDD_MIF", "memory.interface" },
        { "M_VDD_TPU", "tpu" },
        { "M_DISP", "ldo.main.a.display" },
        { "M_LLDO1", "ldo.main.a" },
        { "M_LLDO2", "ldo.main.b" },
        { "S_LLDO1", "ldo.sub" },
        { "S_VDD_G3D", "gpu" },
        { "S_VDD_G3D_L2", "gpu.l2" },
        { "S_VDD_AOC", "aoc.logic" },
        { "S_VDD_AOC_RET", "aoc.memory" },
        { "S_VDDQ_MEM", "ddr.a" },
        { "S_VDD2L", "ddr.b" },
        { "S_VDD2L_MEM", "ddr.b" },
        { "S_VDD2H_MEM", "ddr.c" },
        { "S_GNSS_CORE", "gps" },
        { "S_VDD_CAM", "multimedia" },
        { "S_UDFPS", "udfps" },
        { "S_PLL_MIPI_UFS", "ufs" },
        { "VSYS_PWR_DISP", "display" },
        { "VSYS_PWR_DISPLAY", "display" },
        { "VSYS_PWR_MODEM", "modem" },
        { "VSYS_PWR_MMWAVE", "mmwave" },
        { "VSYS_PWR_RFFE", "radio.frontend" },
        { "VSYS_PWR_WLAN_BT", "wifi.bt" },
        { "VSYS_PWR_CAMERA", "camera" },
    };
    for (size_t i = 0; i < COUNT_OF(purposes); i++)
        if (text_ends(rail, purposes[i][0]))
            return purposes[i][1];
    return NULL;
}

static StringId describe_rail(Reader *reader, const Perfetto__PowerRails__Rail *rail)
{
    const Text raw = text_of(rail->name);
    const char *purpose = purpose_of(raw);
    Buffer text = { 0 };
    if (purpose)
        buffer_printf(&text, "power.rails.%s", purpose);
    else
        buffer_printf(&text, "power.%.*s_uws", TEXT_ARG(raw));
    const StringId name = reader_intern(reader, buffer_text(&text));
    buffer_free(&text);
    reader_put_text(reader, "rail", rail->name);
    reader_put_text(reader, "purpose", purpose);
    reader_put_text(reader, "subsystem", rail->subsystem);
    builder_system_fact(reader->builder, (SystemFact){ .kind = FACT_COUNTER, .name = name },
                        &reader->args);
    builder_process_track(reader->builder, NO_ID, TRACK_COUNTER, name); /* even without values */
    return name;
}

void power_rails_read(Reader *reader, const Payload *payload)
{
    const Perfetto__PowerRails *rails =
        reader_unpack(reader, &perfetto__power_rails__descriptor, payload->bytes);
    Map *names = &reader->hardware.rails;
    for (size_t i = 0; rails && i < rails->n_rails; i++)
        map_put(names, rails->session, rails->rails[i]->index,
                describe_rail(reader, rails->rails[i]));
    for (size_t i = 0; rails && i < rails->n_values; i++) {
        const Perfetto__PowerRails__Energy *value = rails->values[i];
        const StringId name = map_get(names, rails->session, value->index);
        const int64_t ts =
            value->has_timestamp_ms
                ? time_clamp(saturating_multiply((int64_t)value->timestamp_ms, MILLISECOND))
                : payload->ts;
        reader->missing_interned += name == NO_ID;
        if (name == NO_ID)
            continue;
        reader_put_integer(reader, "packet_ts", payload->ts);
        counter_emit(reader, ts, NO_PID, name, COUNTER_ENERGY, (double)value->energy);
    }
}
