/* Reads cells of 16 bytes from the scratch, through an image over its buffer. On Adreno only images
 * go through the first cache. No struct may hold an image, so functions hand it on by macros. */

#if images_by_khronos
typedef uint Scratch;
#define SCRATCH_PARAMETER read_only image1d_buffer_t image
#define SCRATCH_START 0
#define AND_IMAGE_PARAMETER , SCRATCH_PARAMETER
#define AND_IMAGE , image
#define CELL_OF(place, i) read_imageui(image, (int)((place) + (i)))
#else
typedef global uint4 *Scratch;
#define SCRATCH_PARAMETER global uint4 *restrict scratch
#define SCRATCH_START scratch
#define AND_IMAGE_PARAMETER
#define AND_IMAGE
#define CELL_OF(place, i) (place)[i]
#endif
