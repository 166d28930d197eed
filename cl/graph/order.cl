/* An order of floats that is total, so that a sort gives a permutation even with NaNs. */

INLINE int key_of(float value, bool descending)
{
    int key = as_int(value) < 0 ? as_int(value) ^ INT_MAX : as_int(value);
    return descending ? ~key : key;
}

INLINE bool comes_before(int key, uint index, int other_key, uint other_index)
{
    return key < other_key || (key == other_key && index < other_index);
}
