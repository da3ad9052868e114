import java.io.IOException;
import java.nio.channels.Selector;
import java.util.concurrent.locks.ReentrantLock;

/** Each thread does one thing that a recording must show. The argument is seconds. */
public class Bank {
    static final Object vault = new Object();
    static final ReentrantLock till = new ReentrantLock();
    static volatile Object kept;
    static volatile long sink;

    static long mix(long value) {
        return value * 31 + sink % (value | 1); // mix
    }

    static void count(long end) {
        for (long value = 0; System.nanoTime() < end; sink = value) {
            for (int i = 0; i < 100000; i++)
                value = mix(value); // count
            kept = new byte[200000];
        }
    }

    static void deposit() {
        synchronized (vault) { // deposit
            sink++;
        }
    }

    static void withdraw() {
        till.lock(); // withdraw
    }

    static void nap() {
        try {
            Thread.sleep(1000000); // nap
        } catch (InterruptedException ignored) {
        }
    }

    static void listen() {
        try {
            Selector.open().select(); // listen
        } catch (IOException ignored) {
        }
    }

    static void start(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) {
        till.lock();
        synchronized (vault) {
            start("depositor", Bank::deposit);
            start("withdrawer", Bank::withdraw);
            start("listener", Bank::listen);
            start("napper", Bank::nap);
            count(System.nanoTime() + 100000000);
            System.gc();
            System.out.println("ready");
            count(System.nanoTime() + (long) (Double.parseDouble(args[0]) * 1e9)); // main
        }
    }
}
