# CLINEAR_CHECK: finds the Check framework, which only `make check` needs, and sets HAVE_CHECK.
AC_DEFUN([CLINEAR_CHECK], [
AC_ARG_ENABLE([tests],
  [AS_HELP_STRING([--enable-tests], [insist on Check, for `make check' (default: use it if found)])])
clinear_have_check=no
AS_IF([test "x$enable_tests" != xno],
  [PKG_CHECK_MODULES([CHECK], [check >= 0.13], [clinear_have_check=yes],
    [AS_IF([test "x$enable_tests" = xyes],
      [AC_MSG_ERROR([the tests need Check 0.13 or later: install the package "check"])])])])
AM_CONDITIONAL([HAVE_CHECK], [test "$clinear_have_check" = yes])
])
