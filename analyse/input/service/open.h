/*
 * msServiceProfiler's databases as an input format. Those of one server are one capture, in however many folders they
 * lie. The capture of a worker of that server also reads its own database and the schedulers'.
 */
#ifndef INPUT_SERVICE_OPEN_H
#define INPUT_SERVICE_OPEN_H

#include "analyse/capture/capture.h"

/* A slice's number is its row of service_process. A worker's own database is the first. */
#define KIND_SERVICE_DB "service.db"

void recognise_service_folder(struct folder_survey *folder);
enum confidence recognise_service_file(struct memory *memory, const struct file_head *head,
                                       struct capture_location *location);
/* Makes one location of each server, behind all other captures, and gives it to those as a companion. */
void gather_servers(struct memory *memory, struct capture_locations *locations);
bool is_server(const struct capture_location *location);
bool open_server(struct capture *capture, struct error *error);
void accompany_worker(struct capture *capture, const struct capture_location *server);

#endif
