ferry_test(docs)
get_property(installed GLOBAL PROPERTY FERRY_INSTALLED_TARGETS)
add_dependencies(test_docs ${installed})
