#include "formats/common/wait_calls.h"

/* As `plain_name` leaves them. A name with `::` stands for all that end so, and one
 * with `[` for the unnamed code of a library. */
static const char *const NAMES[AWAITS_COUNT] = {
    [AWAITS_NOTHING] = "",
    [AWAITS_EVENT] =
        "futex_wait futex_wait_queue futex_wait_queue_me futex_wait_ex do_futex "
        "futex_abstimed_wait_common futex_abstimed_wait_cancelable pthread_cond_wait "
        "pthread_cond_timedwait pthread_cond_clockwait pthread_cond_wait_common sem_wait "
        "sem_timedwait sem_clockwait new_sem_wait_slow psynch_cvwait mach_msg_trap mach_msg2_trap "
        "condition_variable::wait Condvar::wait Condvar::wait_timeout thread::park "
        "Thread::park Thread::park_timeout Parker::park java.lang.Object.wait "
        "java.util.concurrent.locks.LockSupport.park "
        "java.util.concurrent.locks.LockSupport.parkNanos "
        "poll ppoll select pselect epoll_wait epoll_pwait epoll_pwait2 kevent do_sys_poll "
        "do_select ep_poll io_cqring_wait pipe_read anon_pipe_read pipe_wait eventfd_read "
        "n_tty_read inotify_read signalfd_read unix_stream_read_generic unix_dgram_recvmsg "
        "udp_recvmsg netlink_recvmsg do_msgrcv do_semtimedop pause sigsuspend sigwait "
        "sigtimedwait do_sigtimedwait smpboot_thread_fn "
        "IPCThreadState::joinThreadPool IPCThreadState::getAndExecuteCommand "
        "NtWaitForSingleObject NtWaitForMultipleObjects NtWaitForAlertByThreadId "
        "runtime.gopark runtime.selectgo runtime.chanrecv1 runtime.chanrecv2 runtime.notetsleepg "
        "runtime.futexsleep sync.(*Cond).Wait",
    [AWAITS_TIME] = "do_nanosleep hrtimer_nanosleep clock_nanosleep nanosleep usleep sleep "
                    "unix::sleep JVM_Sleep java.lang.Thread.sleep time.Sleep",
    [AWAITS_CPU] = "preempt_schedule preempt_schedule_common preempt_schedule_irq "
                   "preempt_schedule_notrace cond_resched irqentry_exit "
                   "irqentry_exit_to_user_mode exit_to_user_mode_loop retint_careful sched_yield "
                   "do_sched_yield",
    [AWAITS_LOCK] =
        "pthread_mutex_lock pthread_mutex_timedlock pthread_mutex_clocklock "
        "pthread_mutex_lock_full "
        "pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_timedrdlock "
        "pthread_rwlock_clockrdlock pthread_rwlock_clockwrlock "
        "LWLockAcquire LWLockAcquireOrWait LWLockWaitForVar ProcSleep "
        "pthread_rwlock_timedwrlock lll_lock_wait lll_lock_wait_private mtx_lock psynch_mutexwait "
        "futex_lock_pi mutex_lock mutex_lock_slowpath rwsem_down_read_slowpath "
        "rwsem_down_write_slowpath rwsem_down_read_failed rwsem_down_write_failed flock lockf "
        "locks_lock_inode_wait fcntl_setlk GOMP_critical_start GOMP_critical_name_start "
        "omp_set_lock Mutex::lock_contended RwLock::read_contended RwLock::write_contended "
        "RawMutex::lock_slow RawRwLock::lock_shared_slow RawRwLock::lock_exclusive_slow "
        "Mutex::LockSlow Mutex::ExclusiveLock Monitor::Lock ObjectMonitor::enter "
        "ObjectSynchronizer::enter InterpreterRuntime::monitorenter "
        "SharedRuntime::monitor_enter_helper java.util.concurrent.locks.ReentrantLock.lock "
        "java.util.concurrent.locks.ReentrantLock.lockInterruptibly "
        "java.util.concurrent.locks.ReentrantReadWriteLock$ReadLock.lock "
        "java.util.concurrent.locks.ReentrantReadWriteLock$WriteLock.lock "
        "RtlEnterCriticalSection RtlAcquireSRWLockExclusive "
        "sync.(*Mutex).Lock sync.(*Mutex).Unlock sync.(*RWMutex).Lock sync.(*RWMutex).RLock "
        "sync.(*RWMutex).Unlock sync.(*RWMutex).RUnlock",
    [AWAITS_GIL] = "take_gil",
    [AWAITS_DISK] =
        "io_schedule io_schedule_timeout folio_wait_bit_common wait_on_page_bit "
        "wait_on_page_bit_common wait_on_page_bit_killable lock_page_killable lock_page_or_retry "
        "folio_wait_writeback wait_on_buffer submit_bio_wait balance_dirty_pages "
        "jbd2_log_wait_commit wait_transaction_locked xlog_wait_on_iclog xlog_force_lsn "
        "btrfs_sync_log ext4_sync_file f2fs_sync_file vfs_fsync_range filemap_fault "
        "rpc_wait_bit_killable request_wait_answer fsync fdatasync syncfs msync sync_file_range",
    [AWAITS_MESSAGE] = "sk_wait_data tcp_recvmsg",
    [AWAITS_PEER] = "inet_stream_connect inet_wait_for_connect sk_stream_wait_memory "
                    "sk_stream_wait_connect getaddrinfo gethostbyname gethostbyname_r "
                    "curl_easy_perform PQgetResult mysql_real_query",
    [AWAITS_CLIENT] = "inet_csk_accept unix_accept accept4",
    [AWAITS_PROCESS] = "ptrace_stop do_signal_stop pipe_write anon_pipe_write unix_stream_sendmsg "
                       "IPCThreadState::transact "
                       "IPCThreadState::waitForResponse nsFrameMessageManager::SendSyncMessage",
    [AWAITS_CHILD] = "do_wait kernel_wait4 wait4 waitpid waitid wait_for_vfork_done vfork",
    [AWAITS_THREAD] = "pthread_join pthread_clockjoin_ex pthread_timedjoin_ex thrd_join "
                      "thread::join Thread::join java.lang.Thread.join sync.(*WaitGroup).Wait",
    [AWAITS_BARRIER] = "[libgomp [libomp [libiomp5 pthread_barrier_wait GOMP_barrier GOMP_loop_end "
                       "gomp_team_barrier_wait_end "
                       "kmpc_barrier kmp_join_barrier MPI_Barrier PMPI_Barrier MPI_Allreduce "
                       "PMPI_Allreduce MPI_Allgather PMPI_Allgather MPI_Alltoall PMPI_Alltoall",
};

static Text before(Text text, const char *mark)
{
    return text_head(text, text_find(text, mark));
}

static Text after(Text text, const char *prefix)
{
    return text_starts(text, prefix) ? text_from(text, strlen(prefix)) : text;
}

/* Without a signature, and without what compilers and C libraries add to make aliases. */
static Text plain_name(Text name)
{
    if (text_find(name, ".(*") != TEXT_NOT_FOUND)
        return name;
    name = before(before(before(name, "("), "@"), " ");
    if (text_starts(name, "["))
        return before(name, ".so");
    name = before(before(before(name, ".constprop"), ".isra"), ".part");
    for (size_t size = 0; size != name.size;) {
        size = name.size;
        name = after(after(after(name, "_"), "GI_"), "libc_");
    }
    return text_ends(name, "64") ? text_head(name, name.size - 2) : name;
}

static Text last_part(Text name)
{
    const size_t colon = text_find_last(name, ':');
    return colon == TEXT_NOT_FOUND ? name : text_from(name, colon + 1);
}

/* Of the name and the scope around it, which Rust may spell as in `<a::Mutex>::lock`. */
static uint64_t key_of(Text name)
{
    const Text own = last_part(name);
    const size_t outer = name.size - own.size;
    const Text scope = last_part(text_head(name, outer < 2 ? 0 : outer - 2));
    return text_hash(own) + 31 * text_hash(before(scope, ">"));
}

Map wait_calls_new(void)
{
    Map calls = { 0 };
    for (Awaited awaited = 0; awaited < AWAITS_COUNT; awaited++)
        for (Text rest = text_of(NAMES[awaited]); rest.size;)
            map_put(&calls, key_of(text_word(&rest)), 0, awaited);
    return calls;
}

Awaited wait_calls_find(const Map *calls, Text name)
{
    if (text_is(name, GIL_WAIT_NAME))
        return AWAITS_GIL;
    const uint32_t awaited = map_get(calls, key_of(plain_name(name)), 0);
    return awaited == NO_ID ? AWAITS_NOTHING : awaited;
}

Transfer wait_call_transfer(Text name)
{
    name = after(after(plain_name(name), "anon_"), "pipe_");
    return text_is(name, "read")    ? TRANSFER_READ
           : text_is(name, "write") ? TRANSFER_WRITE
                                    : TRANSFER_NONE;
}
