/* The units of counters that mean something to views. */
#pragma once

/* A running total of energy, in microjoules. What tells is how fast it rises. */
#define ENERGY_USED_UNIT "uJ"
