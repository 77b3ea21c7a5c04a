"""Other packages' agents as leaderboard entries. Each takes a job, as any user's agent does."""
