test: count
	./count

count: count.cu
	nvcc count.cu -o count
