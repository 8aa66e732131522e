cmake_minimum_required(VERSION 3.22)
project(count LANGUAGES CUDA)

add_executable(count count.cu)
enable_testing()
add_test(NAME count COMMAND count)
