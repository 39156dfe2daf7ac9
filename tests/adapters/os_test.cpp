#include <fcntl.h>
#include <gmock/gmock.h>

#include <array>
#include <cerrno>

#include "adapters/os/files.h"
#include "adapters/os/interrupt.h"
#include "adapters/os/subprocess.h"
#include "tests/support/folder.h"

namespace samesink::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(OsFiles, ReadsAndWritesAtAnOffsetAndNamesThePathThatFails) {
  const UniqueFd file = memory_file("abcdef");
  write_at(file.get(), 4, "XYZ");

  EXPECT_EQ(read_at(file.get(), 2, 100), "cdXYZ");
  EXPECT_EQ(size_of(file.get()), 7);
  const Folder folder;
  EXPECT_EQ(try_read_file(folder / "absent"), std::nullopt);
  EXPECT_THAT([&] { std::ignore = read_file(folder / "absent"); },
              ThrowsMessage<std::system_error>(HasSubstr("absent")));
}

TEST(OsFiles, AnAtomicWriteLeavesOpenReadersTheOldContentAndNoDraft) {
  const Folder folder;
  write_file_atomically(folder / "a/b", "old");
  const UniqueFd reader = open_file(folder / "a/b", O_RDONLY);

  write_file_atomically(folder / "a/b", "new");

  EXPECT_EQ(read_at(reader.get(), 0, 9), "old");
  EXPECT_EQ(folder.read("a/b"), "new");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder / "a"), {}), 1);
}

TEST(OsFiles, RemovingATreeOpensLockedFoldersAndFollowsNoLink) {
  const Folder folder({{"tree/locked/a", ""}, {"kept/b", "b"}});
  fs::create_directory_symlink("../kept", folder / "tree/link");
  fs::permissions(folder / "tree/locked", fs::perms::none);

  EXPECT_TRUE(remove_tree(folder / "tree"));
  EXPECT_FALSE(fs::exists(folder / "tree"));
  EXPECT_EQ(folder.read("kept/b"), "b");
}

TEST(TempDir, IsPrivateAndGoesAway) {
  const Folder parent;
  {
    const TempDir gone(parent.path(), "a-");
    EXPECT_EQ(fs::status(gone.path()).permissions(), fs::perms::owner_all);
  }
  EXPECT_TRUE(fs::is_empty(parent.path()));
}

TEST(Subprocess, GetsItsInputFolderAndEnvironmentAndGivesBackWhatItPrints) {
  const Folder folder(Files{{"here", "file "}});
  const UniqueFd input = memory_file("input ");

  const ProgramResult result = run_program({.argv = {"sh", "-c", "cat here -; echo $WORD; echo oops >&2; exit 3"},
                                            .environment = {{"PATH", "/usr/bin:/bin"}, {"WORD", "word"}},
                                            .directory = folder.path(),
                                            .input = input.get()});

  EXPECT_EQ(result.output, "file input word\n");
  EXPECT_EQ(result.errors, "oops\n");
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_EQ(run_program({.argv = {"sh", "-c", "kill -9 $$"}}).exit_code, 128 + SIGKILL);
}

TEST(Subprocess, InheritsNoOtherDescriptor) {
  const UniqueFd inheritable(::fcntl(memory_file().get(), F_DUPFD, 50));
  ASSERT_TRUE(inheritable.valid());

  EXPECT_EQ(run_program({.argv = {"test", "-e", "/proc/self/fd/" + std::to_string(inheritable.get())}}).exit_code, 1);
}

TEST(Subprocess, FailingToStartOrToEndIsAnError) {
  EXPECT_THAT(user_error_of([] { std::ignore = run_program({.argv = {"./absent"}}); }), HasSubstr("cannot find"));
  EXPECT_THROW(std::ignore = run_program({.argv = {"true"}, .before_exec = [] { return EPERM; }}), std::system_error);
  EXPECT_THAT(user_error_of([] { std::ignore = run_program({.argv = {"sleep", "600"}}, 30ms); }),
              HasSubstr("did not end"));
}

TEST(Subprocess, DiesWithItsOwner) {
  const UniqueFd output = memory_file();
  {
    const Subprocess child({.argv = {"sh", "-c", "printf $$; exec sleep 600"}, .output = output.get()});
    while (size_of(output.get()) == 0) {
      ASSERT_EQ(child.wait_for(1ms), std::nullopt);
    }
  }

  EXPECT_FALSE(fs::exists("/proc/" + read_at(output.get(), 0, size_of(output.get()))));
}

TEST(Subprocess, GetsItsStopSignalAndTimeToClearUp) {
  const UniqueFd output = memory_file();
  {
    const Subprocess child(
        {.argv = {"sh", "-c", "trap 'printf cleared; exit' TERM; printf 'up '; while :; do sleep 600 & wait; done"},
         .output = output.get(),
         .stop_signal = SIGTERM});
    while (size_of(output.get()) == 0) {
      ASSERT_EQ(child.wait_for(1ms), std::nullopt);
    }
  }

  EXPECT_EQ(read_at(output.get(), 0, size_of(output.get())), "up cleared");
}

TEST(Subprocess, TakesWhatItLeftRunningWithIt) {
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe2(ends.data(), O_CLOEXEC), 0);
  const UniqueFd reader(ends[0]);
  {
    const UniqueFd writer(ends[1]);
    const Subprocess child({.argv = {"sh", "-c", "(sleep 60; echo survived) &"}, .output = writer.get()});
    ASSERT_EQ(child.wait_for(10min), 0);
  }

  char byte = 0;
  EXPECT_EQ(::read(reader.get(), &byte, 1), 0);
}

TEST(Subprocess, KeepsItsOwnNameAndRefusesAMissingFolder) {
  EXPECT_EQ(run_program({.argv = {"alias", "-c", "echo $0"}, .program = "/bin/sh"}).output, "alias\n");
  EXPECT_THROW(std::ignore = run_program({.argv = {"/bin/true"}, .directory = Folder() / "absent"}), std::system_error);
}

TEST(Subprocess, IsStoppedOnceItHasPrintedTooMuch) {
  const SpawnOptions flood{.argv = {"sh", "-c", "truncate -s 2G /dev/stdout; sleep 600"}};

  EXPECT_THAT(user_error_of([&] { std::ignore = run_program(flood); }), HasSubstr("printed more than 1 GiB"));
}

TEST(InterruptDeathTest, ASignalIsNotedAndEndsTheNextWait) {
  const auto interrupted_wait = [] {
    catch_interrupts();
    std::raise(SIGTERM);
    try {
      pause_for(10min);
    } catch (const Interrupted&) {
      std::_Exit(interrupting_signal());
    }
  };

  EXPECT_EXIT(interrupted_wait(), ::testing::ExitedWithCode(SIGTERM), "");
}

}  // namespace
}  // namespace samesink::test
