"""How each family's functions are planned: their C parameters, schedules and scratch."""
