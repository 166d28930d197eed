# CLINEAR_OPENCL: finds the OpenCL headers and loader, and sets OPENCL_CFLAGS and OPENCL_LIBS.
AC_DEFUN([CLINEAR_OPENCL], [
AC_ARG_WITH([opencl],
  [AS_HELP_STRING([--with-opencl=PREFIX], [find OpenCL in PREFIX/include and PREFIX/lib])])
AC_ARG_WITH([opencl-include],
  [AS_HELP_STRING([--with-opencl-include=DIR], [the folder that holds CL/cl.h])])
AC_ARG_WITH([opencl-lib],
  [AS_HELP_STRING([--with-opencl-lib=DIR], [the folder that holds libOpenCL])])
AC_ARG_VAR([OPENCL_CFLAGS], [compiler flags for OpenCL])
AC_ARG_VAR([OPENCL_LIBS], [linker flags for OpenCL (default: -lOpenCL)])

AS_CASE([$with_opencl], [''|yes], [],
  [no], [AC_MSG_ERROR([clinear cannot be built without OpenCL])],
  [: "${with_opencl_include:=$with_opencl/include}" "${with_opencl_lib:=$with_opencl/lib}"])
: "${OPENCL_LIBS:=-lOpenCL}"
AS_IF([test -n "$with_opencl_include"], [OPENCL_CFLAGS="-I$with_opencl_include $OPENCL_CFLAGS"])
AS_IF([test -n "$with_opencl_lib"], [OPENCL_LIBS="-L$with_opencl_lib $OPENCL_LIBS"])

clinear_saved_CPPFLAGS=$CPPFLAGS
clinear_saved_LIBS=$LIBS
CPPFLAGS="$CPPFLAGS $OPENCL_CFLAGS -DCL_TARGET_OPENCL_VERSION=120"
LIBS="$OPENCL_LIBS $LIBS"
AC_CHECK_HEADER([CL/cl.h], [],
  [AC_MSG_ERROR([no CL/cl.h: install the OpenCL headers (opencl-c-headers), or use --with-opencl])])
AC_CHECK_FUNC([clCreateSubDevices], [],
  [AC_MSG_ERROR([no libOpenCL 1.2: install the ICD loader (ocl-icd-opencl-dev), or use --with-opencl])])
CPPFLAGS=$clinear_saved_CPPFLAGS
LIBS=$clinear_saved_LIBS
])
