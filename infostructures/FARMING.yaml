version: 1
base: FARMING
names:
  Pigs: asia/animals.html#PIGS
