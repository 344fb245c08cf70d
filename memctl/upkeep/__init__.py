"""Looking after a store as a whole: doctor, status, schedule, sync and purge."""
