package suite;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static suite.Support.fails;
import static suite.Support.inThread;
import static suite.Support.kernels;

import gantry.DType;
import gantry.Device;
import gantry.DeviceBuffer;
import gantry.GantryException.Code;
import gantry.Kernel;
import gantry.Program;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The JVM uses SIGSEGV for null checks, stack overflows and safepoints, and the CPU device for kernels' faults. */
class SignalTest {
    /** Inside the device's own address range, where only a signal tells that nothing is allocated. */
    private static final long UNALLOCATED = 1L << 26;

    private static int depth(int level) {
        return depth(level + 1) + 1;
    }

    private static int lengthOf(int[] array) {
        try {
            return array.length;
        } catch (NullPointerException expected) {
            return -1;
        }
    }

    private static void faultAndRecover(Device cpu, int blocks) {
        try (Program program = kernels().device(cpu).load()) {
            int[] out = {7};
            Kernel store = program.kernel("store");
            fails(Code.FAULT, "store(int*, long long) touched an illegal address",
                  () -> store.grid(blocks).launch(out, UNALLOCATED));
            assertEquals(7, out[0]);
            fails(Code.FAULT, "illegal address", cpu::synchronize);
            fails(Code.FAULT, "until Device.reset(); a GPU needs a new process", cpu::synchronize);
        }
        cpu.reset();
        try (Program program = kernels().device(cpu).load(); DeviceBuffer buffer = cpu.allocate(DType.I32, 1)) {
            program.kernel("store").grid(blocks).launch(buffer, UNALLOCATED);
            fails(Code.FAULT, "illegal address", () -> buffer.read(new int[1]));
        }
        cpu.reset();
    }

    @Test
    void faultsAmidTheJvmsOwnSignals() {
        int[][] arrays = {new int[1], null};
        List<Runnable> noises = List.of(
            () -> assertEquals(998, IntStream.range(0, 1000).map(i -> lengthOf(arrays[i / 999])).sum()),
            () -> assertThrows(StackOverflowError.class, () -> depth(0)),
            System::gc);
        AtomicBoolean done = new AtomicBoolean();
        List<AtomicLong> counts = new ArrayList<>();
        List<CompletableFuture<Void>> threads = new ArrayList<>();
        for (Runnable noise : noises) {
            AtomicLong count = new AtomicLong();
            counts.add(count);
            threads.add(inThread(256 << 10, () -> {
                while (!done.get()) {
                    noise.run();
                    count.incrementAndGet();
                    LockSupport.parkNanos(5_000_000);
                }
            }));
        }
        try (Device cpu = Device.open("cpu")) {
            faultAndRecover(cpu, 1);
            counts.forEach(count -> count.set(0));
            for (int round = 0; round < 20 || counts.stream().anyMatch(count -> count.get() < 20); round++) {
                faultAndRecover(cpu, round % 2 == 0 ? 1 : 64);
                noises.get(round % 2).run(); // also on the thread that has just run a kernel
                assertFalse(threads.stream().anyMatch(CompletableFuture::isDone));
            }
        } finally {
            done.set(true);
            threads.forEach(CompletableFuture::join);
        }
    }

    /** Overflows the stack, and tries the work at each level on the way back until it fits. */
    private static void atTheBrink(Runnable work) {
        try {
            atTheBrink(work);
        } catch (StackOverflowError full) {
            work.run();
        }
    }

    @Test
    void compilingWithAlmostNoStack() {
        String source = "__global__ void k(int *p) { *p = " + "(".repeat(200) + "*p" + " + 1)".repeat(200) + "; }";
        Program.Builder builder = Program.builder().source("deep.cu", source).device("cpu").cache(false);
        int[] value = new int[1];
        try (Program first = builder.load()) {
            first.kernel().launch(value); // a class whose initialiser overflows can never be used again
        }
        inThread(256 << 10, () -> {
            AtomicReference<Program> program = new AtomicReference<>();
            atTheBrink(() -> program.set(builder.load()));
            Kernel kernel = program.get().kernel().block(2); // a new shape is compiled anew
            atTheBrink(() -> kernel.launch(new int[1]));
            program.get().kernel().launch(value);
            program.get().close();
        }).join();
        assertEquals(400, value[0]);
    }
}
