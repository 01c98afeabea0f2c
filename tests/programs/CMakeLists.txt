find_package(nlohmann_json REQUIRED)
find_package(JPEG REQUIRED)
find_package(TIFF REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB program_tests CONFIGURE_DEPENDS *.cpp)
add_executable(kantor_program_tests ${program_tests})
kantor_compile_whole(kantor_program_tests)
target_link_libraries(
  kantor_program_tests
  PRIVATE kantor_programs kantor_test_main kantor_warnings nlohmann_json::nlohmann_json JPEG::JPEG
          TIFF::TIFF ZLIB::ZLIB ${KANTOR_LCMS_LIBRARY})
target_include_directories(kantor_program_tests SYSTEM PRIVATE ${KANTOR_LCMS_INCLUDE_DIR})
foreach(name IN ITEMS transport align adapt colour mutag snareseq register)
  string(TOUPPER "KANTOR_${name}" macro)
  target_compile_definitions(kantor_program_tests PRIVATE ${macro}="$<TARGET_FILE:kantor-${name}>")
  add_dependencies(kantor_program_tests kantor-${name})
endforeach()
# The work is in the programs; optimising the assertions around them would only slow the build.
kantor_optimise_lightly(kantor_program_tests -O0)
catch_discover_tests(kantor_program_tests TEST_PREFIX "programs: "
                     PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)

# Runs a target, and passes if it prints what the pattern describes.
function(expect_output target pattern)
  add_test(NAME "${target} prints the right answer" COMMAND ${target} ${ARGN})
  set_tests_properties("${target} prints the right answer" PROPERTIES PASS_REGULAR_EXPRESSION
                                                                      "${pattern}")
endfunction()

# 15 * 4 + 15 * 6 + 10 * 3 + 10 * 2.
expect_output(example_first_solve "converged at a cost of 200\n")
# Balanced: the outlier moves 10 with mass 1/4. Unbalanced: it stays, at 2 * (1/4 + 1/4).
expect_output(
  example_four_rules
  "balanced moves 1 with objective 25
partial moves 0.5 with objective 0
unbalanced moves 0.75 with objective 1
elastic moves 0.75 with objective -3\n")
expect_output(example_point_clouds "converged. the points moved by 3.00 1.00 on average")
expect_output(example_sparse_and_callable "sparse: 10\ncallable: 10\nbackwards: infeasible")
# The cost of a translation is its squared length, and each step halves the length.
expect_output(example_reusable_solver "0: cost 16\n.*1: cost 4\n.*2: cost 1\n.*3: cost 0.25\n")
# Both move two degrees along the equator.
expect_output(example_own_cost "the mean move is 222 km")
expect_output(example_own_loss "squared: [0-9] of 12 right\ncapped: 12 of 12 right")
expect_output(example_tracker "^12 objects tracked, 0 confused")
expect_output(example_adaptation "source only: [5-8][0-9]% right\nELOT: (9[5-9]|100)% right")
# Only the balanced plan has to touch the outliers.
expect_output(
  kantor-demo
  "Balanced [^\n]* 1.000 [^\n]* 0.[12][0-9][0-9]\nPartial [^\n]* 0.700 [^\n]* 0.000\n.*Elastic [^\n]* 0.000\n.*drawn in"
  demo.png)

# Each picture of the gallery, under its own name.
function(expect_gallery example pattern)
  add_test(NAME "kantor-gallery ${example}" COMMAND kantor-gallery ${example} ${example}.png ${ARGN})
  set_tests_properties("kantor-gallery ${example}" PROPERTIES PASS_REGULAR_EXPRESSION
                                                              "${pattern}\nDrawn in")
endfunction()
expect_gallery(flow "step 0: 0.[1-9].*step 40: 0.0000[0-9]*")
expect_gallery(shapes "25 of 25 barycenters converged")
# The chords and the noise average out, and leave a ring.
expect_gallery(graphs "converged: the mean has 14 nodes and 14 edges")
# So many vertices are just too many for the structures to be stored.
expect_gallery(geodesics "converged: [^\n]* mean error of 0[.][0-9] edges" --vertices 1500)
