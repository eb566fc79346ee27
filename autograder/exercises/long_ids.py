"""People's numbers that stay distinct only while every digit is kept."""

_FIRST = 900_000_000_000_000_007
# The second is below the first but equals it as a float, the third equals it in 32 bits, and the
# fourth in its last twelve digits. The fifth is the least as a number, but the greatest as text.
LONG_IDS = [_FIRST, _FIRST - 1, _FIRST + 2**32, _FIRST - 10**12, 95_000_000_000_000_000]
