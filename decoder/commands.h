/* The commands of prof. Each takes its options from argv[1] on, and returns the exit status. */
#ifndef DECODER_COMMANDS_H
#define DECODER_COMMANDS_H

#define EXIT_USAGE 2

int command_record(int argc, char **argv);
int command_report(int argc, char **argv);
int command_annotate(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_export(int argc, char **argv);
int command_check(int argc, char **argv);
int command_dump(int argc, char **argv);
int command_status(int argc, char **argv);
int command_control(int argc, char **argv);
int command_top(int argc, char **argv);
int command_push(int argc, char **argv);

#endif
