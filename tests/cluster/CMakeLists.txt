ferry_test(cluster ferry_features)
target_include_directories(test_cluster PRIVATE ${PROJECT_SOURCE_DIR}/workers)
add_dependencies(test_cluster ferry)
# Without a core, the sound link would be as slow as the throttled ones.
ferry_test_alone(cluster.Cluster.EachNodeIsSurveyedOnceIntoOneFileAndTheSlowOneIsNamed)
