package suite;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static suite.Support.fails;
import static suite.Support.inThread;
import static suite.Support.kernels;
import static suite.Support.refused;

import gantry.Arg;
import gantry.DType;
import gantry.DeviceBuffer;
import gantry.DeviceFunction;
import gantry.DeviceStream;
import gantry.Event;
import gantry.GantryException;
import gantry.GantryException.Code;
import gantry.Kernel;
import gantry.Program;
import gantry.Sequence;
import gantry.Variable;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class LifetimeTest extends WithProgram {
    LifetimeTest() {
        super(kernels().device("cpu"));
    }

    @Test
    void useAfterCloseIsRefused() {
        DeviceBuffer buffer = device.allocate(DType.F32, 1);
        DeviceStream stream = device.newStream();
        Sequence sequence = device.newSequence();
        Event event = device.mark();
        Variable counter = program.variable("counter");
        DeviceFunction square = program.function("square");
        for (int twice = 0; twice < 2; twice++) {
            buffer.close();
            stream.close();
            sequence.close();
            event.close();
        }
        closed("buffer", () -> saxpy.launch(1, buffer, null, 0), () -> saxpy.launch(1, null, buffer.at(0), 0),
               () -> buffer.read(new float[1]), buffer::address, buffer::clear);
        closed("stream", () -> saxpy.stream(stream).launch(1, null, null, 0), stream::synchronize, stream::address);
        closed("sequence", sequence::run, () -> sequence.addLaunch(saxpy, 1, null, null, 0));
        closed("event", event::isReached);
        device.close();
        device.synchronize();
        program.close();
        closed("program", () -> saxpy.launch(1, null, null, 0), () -> program.kernel("saxpy"), program::kernelNames,
               () -> counter.set(1), () -> counter.read(new int[1]), square::address, device::synchronize);
    }

    private static void closed(String what, Executable... uses) {
        for (Executable use : uses) {
            assertEquals("the " + what + " is closed", assertThrows(IllegalStateException.class, use).getMessage());
        }
    }

    @Test
    void closesRaceWithLaunches() {
        for (int round = 0; round < 100; round++) {
            DeviceBuffer buffer = device.allocate(DType.F32, 32);
            AtomicLong launches = new AtomicLong();
            CompletableFuture<Void> user = inThread(() -> {
                while (true) {
                    saxpy.launchAndWait(1, buffer, buffer, 32);
                    launches.incrementAndGet();
                }
            });
            while (launches.get() == 0 && !user.isDone()) {
                Thread.yield();
            }
            buffer.close();
            Throwable end = assertThrows(CompletionException.class, user::join).getCause();
            assertInstanceOf(IllegalStateException.class, end);
        }
    }

    @Test
    void whatIsForgottenIsFreed() {
        long address = device.allocate(DType.F32, 1).address();
        refused("is no address", () -> {
            for (int tries = 0; tries < 3000; tries++) {
                saxpy.launch(1, Arg.pointer(address), null, 0);
                System.gc();
                Thread.sleep(10);
            }
        });
    }

    @Test
    void aKernelKeepsItsProgram() {
        Kernel kernel = kernels().device("cpu").load().kernel("saxpy");
        System.gc();
        float[] y = {1};
        kernel.launch(1, y, y, 1);
        assertEquals(2, y[0]);
    }

    /** Leaves nothing reachable of the step's program, nor of the buffer that its variable points to. */
    private WeakReference<DeviceBuffer> addFollow(Sequence sequence, DeviceBuffer out) {
        Program forgotten = kernels().device(device).load();
        DeviceBuffer target = device.copyOf(new long[] {42});
        forgotten.variable("cursor").set(target);
        sequence.addLaunch(forgotten.kernel("follow"), out);
        return new WeakReference<>(target);
    }

    @Test
    void aVariableKeepsTheBufferThatItPointsTo() {
        try (Sequence sequence = device.newSequence(); DeviceBuffer out = device.allocate(DType.I64, 1)) {
            WeakReference<DeviceBuffer> target = addFollow(sequence, out);
            System.gc();
            assertNotNull(target.get());
            sequence.run();
            assertEquals(42, out.read(new long[1])[0]);
        }
    }

    @Test
    void timeoutsCancelsAndResets() {
        Kernel hold = program.kernel("hold");
        fails(Code.CANCELLED, "timed out", () -> hold.timeout(Duration.ofMillis(20)).launch(new int[2], new int[1]));
        device.reset();
        refused("was lost", () -> hold.launch(new int[2], new int[1]));
        try (Program again = kernels().device(device).load()) {
            CompletableFuture<Void> launch = inThread(() -> assertThrows(
                GantryException.class, () -> again.kernel("hold").launch(new int[2], new int[1])));
            device.cancel();
            device.reset();
            launch.join();
        }
    }

    @Test
    void resetsRaceWithOtherCalls() {
        AtomicBoolean done = new AtomicBoolean();
        AtomicLong rounds = new AtomicLong();
        CompletableFuture<Void> user = inThread(() -> {
            while (!done.get()) {
                try (DeviceBuffer buffer = device.copyOf(new int[] {7})) {
                    assertEquals(7, buffer.read(new int[1])[0]);
                } catch (GantryException failure) {
                    assertTrue(failure.reason().contains("was lost"), failure.reason());
                }
                rounds.incrementAndGet();
            }
        });
        for (int resets = 0; !user.isDone() && (resets < 100 || rounds.get() < 100); resets++) {
            device.reset();
            Thread.yield();
        }
        done.set(true);
        user.join();
    }
}
