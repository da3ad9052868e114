// A program to record: templates, overloads, lambdas and deep inlining, for 0.3 s of CPU time.
#include <algorithm>
#include <cstdint>
#include <ctime>
#include <map>
#include <vector>

namespace ledger
{

struct Entry {
    std::uint32_t account;
    std::int64_t amount;
};

template <typename Key> class Book
{
  public:
    __attribute__((noinline)) void post(const std::vector<Entry> &entries)
    {
        for (const Entry &entry : entries)
            post(entry);
    }

    void post(const Entry &entry)
    {
        balances[static_cast<Key>(entry.account)] += entry.amount;
    }

    std::map<Key, std::int64_t> balances;
};

__attribute__((noinline)) void reorder(std::vector<Entry> &entries, std::uint32_t salt)
{
    std::sort(entries.begin(), entries.end(), [salt](const Entry &a, const Entry &b) {
        return a.account * salt < b.account * salt;
    });
}

} // namespace ledger

int main()
{
    std::vector<ledger::Entry> entries;
    for (std::uint32_t i = 0; i < 20000; i++)
        entries.push_back({ i * 2654435761u, i });
    ledger::Book<std::uint16_t> book;
    for (std::uint32_t salt = 2654435761u; std::clock() < CLOCKS_PER_SEC * 3 / 10; salt *= 69069) {
        ledger::reorder(entries, salt);
        book.post(entries);
    }
    return book.balances.empty();
}
