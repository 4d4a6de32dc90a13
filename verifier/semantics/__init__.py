"""What each operator means, on concrete values and in SMT-LIB."""
