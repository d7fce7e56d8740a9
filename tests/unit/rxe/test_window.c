// SPDX-License-Identifier: GPL-2.0-only
/* The congestion window and the probe timer. */
#include "rxe/window.h"
#include "unit.h"

static void lose(struct rxe_window *window, u32 packets)
{
	window->losses = 0;
	rxe_window_shrink(window, packets);
}

static void the_window_keeps_within_its_bounds(void **state)
{
	struct rxe_window window;

	srand(1);
	rxe_window_init(&window);
	for (int step = 0; step < 100000; step++) {
		/* Calm and lossy stretches take it to both ends. */
		if (rand() % 100 < (step / 1000 % 2 ? 90 : 0))
			lose(&window, 1 + rand() % 10);
		else
			rxe_window_grow(&window, 1 + rand() % window.size);
		assert_in_range(window.size, RXE_WINDOW_MIN, RXE_WINDOW_MAX);
		if (step % 2000 == 999)
			assert_int_equal(window.size, RXE_WINDOW_MAX);
	}
}

static void it_doubles_until_a_loss_and_then_creeps(void **state)
{
	struct rxe_window window;

	rxe_window_init(&window);
	rxe_window_grow(&window, window.size);
	assert_int_equal(window.size, 2 * RXE_WINDOW_INITIAL);

	lose(&window, 1);
	assert_int_equal(window.size, 126);
	rxe_window_grow(&window, window.size);
	assert_in_range(window.size, 127, 126 + RXE_WINDOW_GROWTH);
}

static void a_burst_of_losses_takes_a_third(void **state)
{
	struct rxe_window window;

	rxe_window_init(&window);
	lose(&window, 1000);
	assert_int_equal(window.size, 40);
	rxe_window_shrink(&window, 1);
	assert_int_equal(window.size, 40);
}

static void senders_at_one_bottleneck_converge(void **state)
{
	struct rxe_window first, late;

	rxe_window_init(&first);
	rxe_window_grow(&first, RXE_WINDOW_MAX);
	rxe_window_init(&late);
	while (late.size > RXE_WINDOW_MIN)
		lose(&late, 16);

	for (int round_trip = 0; round_trip < 200; round_trip++) {
		if (first.size + late.size > 256) {
			lose(&first, 16);
			lose(&late, 16);
		} else {
			rxe_window_grow(&first, first.size);
			rxe_window_grow(&late, late.size);
		}
	}
	assert_in_range(late.size, first.size * 9 / 10, first.size * 11 / 10);
}

static void probes_follow_the_round_trip_and_back_off(void **state)
{
	struct rxe_window window;

	rxe_window_init(&window);
	assert_int_equal(rxe_window_probe_us(&window, 0), RXE_PROBE_INITIAL_US);

	for (int i = 0; i < 100; i++)
		rxe_window_sample(&window, 10000);
	assert_in_range(rxe_window_probe_us(&window, 0), 10000, 20000);
	assert_int_equal(rxe_window_probe_us(&window, 3),
			 8 * rxe_window_probe_us(&window, 0));
	assert_int_equal(rxe_window_probe_us(&window, 255), RXE_PROBE_MAX_US);

	for (int i = 0; i < 100; i++)
		rxe_window_sample(&window, 0);
	assert_int_equal(rxe_window_probe_us(&window, 0), RXE_PROBE_MIN_US);
	rxe_window_sample(&window, UINT64_MAX);
	assert_int_equal(rxe_window_probe_us(&window, 0), RXE_PROBE_MAX_US);
}

static void a_long_path_is_not_a_queue(void **state)
{
	struct rxe_window window;

	rxe_window_init(&window);
	assert_false(rxe_window_is_queueing(&window));
	for (int i = 0; i < 100; i++)
		rxe_window_sample(&window, 50000 + 100 * i);
	assert_false(rxe_window_is_queueing(&window));

	for (int i = 0; i < 100; i++)
		rxe_window_sample(&window, 150000);
	assert_true(rxe_window_is_queueing(&window));
	for (int i = 0; i < 100; i++)
		rxe_window_sample(&window, 50000);
	assert_false(rxe_window_is_queueing(&window));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_window_keeps_within_its_bounds),
		cmocka_unit_test(it_doubles_until_a_loss_and_then_creeps),
		cmocka_unit_test(a_burst_of_losses_takes_a_third),
		cmocka_unit_test(senders_at_one_bottleneck_converge),
		cmocka_unit_test(probes_follow_the_round_trip_and_back_off),
		cmocka_unit_test(a_long_path_is_not_a_queue),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
