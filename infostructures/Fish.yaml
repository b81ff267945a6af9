version: 1
base: Fish
