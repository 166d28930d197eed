/* Vectors of WORDS words or floats. OpenCL C has no vectors of one, and cannot subscript the
 * others. */

#if WORDS == 1
#define WIDE(name) name
#define FOR_WORDS(f) f(0)
#define PICK(v, i) (v)
#else
#define WIDE(name) JOIN(name, WORDS)
#define FOR_WORDS(f) (Words)(JOIN(LIST_, WORDS)(f))
#define PICK(v, i) JOIN(PICK_, WORDS)(v, i)
#endif
#define LIST_1(f) f(0)
#define LIST_2(f) f(0), f(1)
#define LIST_4(f) LIST_2(f), f(2), f(3)
#define LIST_8(f) LIST_4(f), f(4), f(5), f(6), f(7)
#define PICK_2(v, i) ((i)&1 ? (v).hi : (v).lo)
#define PICK_4(v, i) ((i)&2 ? PICK_2((v).hi, i) : PICK_2((v).lo, i))
#define PICK_8(v, i) ((i)&4 ? PICK_4((v).hi, i) : PICK_4((v).lo, i))
#define PICK_16(v, i) ((i)&8 ? PICK_8((v).hi, i) : PICK_8((v).lo, i))
#define WORD_INDEX FOR_WORDS((uint))

typedef WIDE(uint) Words;
typedef WIDE(int) Ints;
typedef WIDE(float) Floats;
#define as_words WIDE(as_uint)
#define as_ints WIDE(as_int)
#define as_floats WIDE(as_float)

INLINE float float_at(Floats floats, uint i)
{
    return PICK(floats, i);
}
