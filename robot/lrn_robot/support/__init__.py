"""What every other part of the robot may use: findings, locks, several cores, memory."""
